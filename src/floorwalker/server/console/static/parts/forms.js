// Dialogs and the fields in them.

import { fill, h, newId } from "./dom.js";
import { button, notice } from "./ui.js";

/** A modal dialog, in the middle or as a `drawer` at the side. The browser traps the focus, and gives it back. */
export function dialog(title, body, look = "") {
  const id = newId();
  const close = button("Close", () => element.close(), { picture: "close", bare: true, look: "quiet" });
  const properties = {
    "aria-labelledby": id,
    closedby: look === "drawer" ? "any" : null,
    onclose: () => element.remove(),
  };
  const element = h(`dialog.${look}`, properties, h("header", h("h2", { id }, title), close), body);
  document.body.append(element);
  element.showModal();
  return element;
}

/** A form in a dialog. It stays open, with the server's words, if `submit` fails. */
export function ask(title, body, { verb, look = "primary", submit }) {
  const problem = h("div", { role: "alert" });
  const confirm = h(`button.button.${look}`, verb);
  async function onsubmit(event) {
    event.preventDefault();
    if (confirm.ariaBusy) return;
    confirm.ariaBusy = true;
    try {
      await submit();
      element.close();
    } catch (error) {
      fill(problem, notice("bad", "alert", error.message));
    }
    confirm.ariaBusy = null;
  }
  const footer = h(
    "footer",
    button("Cancel", () => element.close()),
    confirm,
  );
  const element = dialog(title, h("form.stack", { onsubmit }, body, problem, footer));
  const first = element.querySelector("form :is(input:not([type=radio]), button)");
  first.focus();
  first.setSelectionRange?.(first.value.length, first.value.length);
}

export function field(label, control, hint) {
  const input = control.querySelector("input") ?? control;
  input.id = newId();
  if (hint) input.setAttribute("aria-describedby", `${input.id}-hint`);
  return h(
    ".field",
    h("label", { for: input.id }, label),
    control,
    hint && h("small", { id: `${input.id}-hint` }, hint),
  );
}

export const input = (value, more = {}) => h("input", { value, autocomplete: "off", ...more });

export const select = (options, chosen, more = {}) =>
  h(
    "select",
    more,
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

/** A text box with a list of what `find` gives for its text. Arrows move, Enter picks and Escape closes. */
export function combobox({ find, show, pick, none, ...more }) {
  const list = h("ul.options", { role: "listbox", id: newId(), hidden: true, "aria-label": "Matches" });
  const roles = { role: "combobox", "aria-controls": list.id, "aria-expanded": false, "aria-autocomplete": "list" };
  const box = input("", { ...roles, ...more, oninput: open, onclick: open, onblur: close, onkeydown });
  let [found, active, newest] = [[], 0, 0];

  async function open() {
    const turn = ++newest;
    found = [];
    const answer = await find(box.value.trim()).catch((error) => error);
    if (turn !== newest) return;
    found = Array.isArray(answer) ? answer : [];
    const option = (entry) => h("li", { role: "option", id: newId(), onclick: () => choose(entry) }, show(entry));
    fill(list, found.length ? found.map(option) : h("li.muted", answer.message ?? none));
    list.hidden = false;
    box.ariaExpanded = true;
    if (found.length) move(0);
  }
  function close() {
    newest++;
    list.hidden = true;
    box.ariaExpanded = false;
    box.removeAttribute("aria-activedescendant");
  }
  function move(place) {
    active = (place + found.length) % found.length;
    [...list.children].forEach((option, n) => (option.ariaSelected = n === active));
    box.setAttribute("aria-activedescendant", list.children[active].id);
    list.children[active].scrollIntoView({ block: "nearest" });
  }
  function choose(entry) {
    box.value = "";
    close();
    pick(entry);
  }
  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Enter" && (event.key !== "Escape" || list.hidden)) return;
    event.preventDefault();
    if (event.key === "Escape") close();
    else if (list.hidden) open();
    else if (found.length) step ? move(active + step) : choose(found[active]);
  }
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the box would blur before the click
  return h(".combobox", box, list);
}
