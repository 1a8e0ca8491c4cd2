// The parts that every page is made of.

import { fill, h, newId, refill } from "./dom.js";
import { icon } from "./icons.js";

export const heading = (title, note, ...actions) =>
  h("header.heading", h("div", h("h1", title), h("p", note)), h(".actions", actions));

export function card({ title, note, actions }, ...body) {
  const id = newId();
  const header = h("header", h("div", h("h2", { id }, title), note && h("p", note)), h(".actions", actions));
  return h("section.card", { "aria-labelledby": id }, header, body);
}

export const badge = (tone, ...text) => h(`span.badge.${tone}`, text);
export const stat = (label, value, note) => h(".stat", h("span", label), h("strong", value), note && h("small", note));
export const empty = (picture, title, ...advice) =>
  h(".empty", icon(picture), h("h3", title), advice.length > 0 && h("p", advice));
export const point = (tone, picture, ...text) => h(`li.${tone}`, icon(picture), h("div", text));
export const notice = (tone, picture, ...text) => h(`.notice.${tone}`, icon(picture), h("div", text));

/** `look` is "primary", "quiet" or "danger". It is busy until `act` settles, and an error becomes a toast. */
export function button(label, act, { picture, look = "", bare = false, key, ...more } = {}) {
  const named = bare && { "aria-label": label, title: label };
  const properties = { type: "button", "data-key": key, onclick, ...named, ...more };
  const element = h(
    `button.button.${look}${bare ? ".bare" : ""}`,
    properties,
    picture && icon(picture),
    !bare && label,
  );
  async function onclick() {
    if (element.ariaBusy) return;
    element.ariaBusy = true;
    try {
      await act();
    } catch (error) {
      toast(error.message, { tone: "bad" });
    }
    element.ariaBusy = null;
  }
  return element;
}

/** One of a few, as radio buttons. `options` are [value, label]. */
export function choice(label, options, chosen, onchange) {
  const name = newId();
  const option = ([value, text]) => {
    const properties = { type: "radio", name, checked: value === chosen, "data-key": `${label} ${value}` };
    return h("label", h("input", { ...properties, onchange: () => onchange(value) }), text);
  };
  return h(".choice", { role: "radiogroup", "aria-label": label }, options.map(option));
}

/** `columns` are [title, cell of a row, class]. On a phone, a `stacked` table's rows become cards. */
export function table(columns, rows, { stacked = false } = {}) {
  const head = columns.map(([title, , look = ""]) => h(`th.${look}`, { scope: "col" }, title));
  const cells = (row) => columns.map(([title, cell, look = ""]) => h(`td.${look}`, { "data-title": title }, cell(row)));
  const body = rows.map((row) => h("tr", cells(row)));
  return h(".scroll", h(stacked ? "table.stacked" : "table", h("thead", h("tr", head)), h("tbody", body)));
}

/** An element that shows what `draw` gives. `.reload()` draws again; only the newest answer is ever shown. */
export function live(draw, name = ".stack") {
  const element = h(name, h(".skeleton", { role: "status", "aria-label": "Loading" }));
  let newest = 0;
  element.reload = async () => {
    const turn = ++newest;
    element.ariaBusy = true;
    const content = await draw().catch((error) => failure(error, element.reload));
    if (turn !== newest) return;
    refill(element, content);
    element.ariaBusy = null;
  };
  queueMicrotask(element.reload);
  return element;
}

export const failure = (error, retry) =>
  h(
    ".empty.bad",
    { role: "alert" },
    icon("alert"),
    h("h3", "That did not work"),
    h("p", error.message),
    button("Try again", retry),
  );

const TOAST_SECONDS = 8;
export const toasts = h(".toasts", { role: "status" });

export function toast(text, { tone = "", undo } = {}) {
  const element = h(`.toast.${tone}`, icon(tone ? "alert" : "check"), h("span", text));
  if (undo) element.append(button("Undo", () => undo().then(() => element.remove()), { look: "quiet" }));
  fill(toasts, element);
  const leave = () => (element.matches(":hover, :focus-within") ? setTimeout(leave, 1000) : element.remove());
  setTimeout(leave, TOAST_SECONDS * 1000);
}
