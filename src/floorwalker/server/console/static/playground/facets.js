// The filters beside the results.

import { search } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { columnName, count } from "../parts/format.js";
import { input } from "../parts/forms.js";
import { button } from "../parts/ui.js";

const SHOWN = 5; // values of a facet, until it is expanded
const LEVEL = " > ";
const MAX_FACETS = 50; // the server's limit
const FIRST = ["category", "brand", "price", "color", "size"];
const FLAGS = { true: "Yes", false: "No" };

const placeOf = (name) => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);
const columnsOf = (shop) =>
  [...shop.facets, ...shop.numbers].sort((a, b) => placeOf(a) - placeOf(b)).slice(0, MAX_FACETS);

/** A facet that is filtered on is counted without its own filter, so that a second value can be ticked. */
export async function searchWithFacets(shop, request) {
  const alone = Object.keys(request.filters).map((name) => {
    const { [name]: _, ...filters } = request.filters;
    return search({ ...request, filters, facets: [name], limit: 0 });
  });
  const [found, ...others] = await Promise.all([search({ ...request, facets: columnsOf(shop) }), ...alone]);
  Object.assign(found.facets, ...others.map((other) => other.facets));
  Object.assign(found.ranges, ...others.map((other) => other.ranges));
  return found;
}

const isUnder = (path, other) => path.startsWith(other + LEVEL);

/** Categories in the order of their tree. A branch is open if it leads to a chosen one, or has no sibling. */
function branches(paths, chosen) {
  const children = Map.groupBy(paths, (path) => path.split(LEVEL).slice(0, -1).join(LEVEL));
  const isOpen = (path, siblings) =>
    siblings.length === 1 || chosen.some((other) => other === path || isUnder(other, path));
  const below = (parent) =>
    (children.get(parent) ?? []).flatMap((path, _, siblings) => [
      path,
      ...(path && isOpen(path, siblings) ? below(path) : []),
    ]);
  return below("");
}

export function facetPanel(scene) {
  const expanded = new Set();
  let isOpen = matchMedia("(min-width: 900px)").matches;

  function filter(name, value) {
    const { [name]: _, ...others } = scene.state.filters;
    scene.change({ filters: value == null ? others : { ...others, [name]: value } });
  }

  function values(name, counts) {
    const isFlag = scene.shop.flags.includes(name);
    const chosen = [scene.state.filters[name] ?? []].flat().map(String);
    const all = [...new Set([...Object.keys(counts), ...chosen])].sort((a, b) => (counts[b] ?? 0) - (counts[a] ?? 0));
    const isTree = name === "category";
    const listed = isTree ? branches(all, chosen) : all;
    const most = expanded.has(name) ? Infinity : SHOWN * (isTree ? 2 : 1);
    const shown = listed.filter((value, n) => n < most || chosen.includes(value));
    function tick(value, isTicked) {
      if (isFlag) return filter(name, isTicked ? value === "true" : null);
      const others = chosen.filter(
        (other) => other !== value && !(isTree && (isUnder(value, other) || isUnder(other, value))),
      );
      const next = isTicked ? [...others, value] : others;
      filter(name, next.length ? next : null);
    }
    const row = (value) => {
      const onchange = (event) => tick(value, event.target.checked);
      const box = h("input", {
        type: "checkbox",
        checked: chosen.includes(value),
        "data-key": `${name} ${value}`,
        onchange,
      });
      const levels = isTree ? value.split(LEVEL) : [isFlag ? FLAGS[value] : value];
      return h(
        "label",
        { title: value, style: { "--depth": levels.length - 1 } },
        box,
        h("span", levels.at(-1)),
        h("small", count(counts[value] ?? 0)),
      );
    };
    function toggle() {
      if (!expanded.delete(name)) expanded.add(name);
      return scene.change({ limit: scene.state.limit });
    }
    const more = button(expanded.has(name) ? "Fewer" : "More", toggle, { look: "link", key: `more ${name}` });
    return all.length > 0 && [shown.map(row), (expanded.has(name) || shown.length < listed.length) && more];
  }

  function range(name, ends) {
    const bounds = scene.state.filters[name] ?? [null, null];
    const boxes = ["from", "to"].map((word, n) => {
      const named = { "aria-label": `${columnName(name)} ${word}`, "data-key": `${name} ${word}` };
      return input(bounds[n], {
        type: "number",
        step: "any",
        placeholder: ends && [Math.floor, Math.ceil][n](ends[n]),
        onchange,
        ...named,
      });
    });
    function onchange() {
      const typed = boxes.map((box) => (box.value === "" ? null : box.valueAsNumber));
      filter(name, typed.some((bound) => bound != null) ? typed : null);
    }
    return (ends || Object.hasOwn(scene.state.filters, name)) && h(".range", boxes[0], "to", boxes[1]);
  }

  function draw(found) {
    const groups = columnsOf(scene.shop).map((name) => {
      const body = scene.shop.numbers.includes(name)
        ? range(name, found.ranges[name])
        : values(name, found.facets[name] ?? {});
      return body && h("fieldset", h("legend", columnName(name)), body);
    });
    const used = Object.keys(scene.state.filters).length;
    const clear = used > 0 && button("Clear filters", () => scene.change({ filters: {} }), { look: "link" });
    const summary = h("summary", { "data-key": "filters" }, used ? `Filters (${used})` : "Filters");
    const body = groups.some(Boolean) ? groups : h("p.muted", "Nothing to filter.");
    return h(
      "details.facets",
      { open: isOpen, ontoggle: (event) => (isOpen = event.target.open) },
      summary,
      clear,
      body,
    );
  }

  return { draw };
}
