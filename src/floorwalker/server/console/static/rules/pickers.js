// Choosing what a rule is about: products one by one, or by their brand, category and so on.

import { productsNamed, search } from "../parts/api.js";
import { fill, h } from "../parts/dom.js";
import { plural } from "../parts/format.js";
import { combobox } from "../parts/forms.js";
import { picture } from "../parts/pictures.js";
import { button } from "../parts/ui.js";
import { condition, isPlain } from "./words.js";

const OFFERED = 8;

export function productPicker(chosen, products, { single = false } = {}) {
  let ids = [...chosen];
  async function find(query) {
    // By its id, even a hidden product is found.
    const [named, found] = await Promise.all([
      productsNamed(query ? [query] : []),
      search({ query, prefix: true, limit: OFFERED }),
    ]);
    return [...new Map([...named, ...found.hits.map((hit) => [hit.id, hit.fields])])];
  }
  const picker = withChips({
    placeholder: "Find by name or id",
    none: "No product matches.",
    find,
    show: ([id, fields]) => h(".line", picture(fields), h("span", fields.title), h("small", id)),
    add([id, fields]) {
      products.set(id, fields);
      ids = single ? [id] : [...new Set([...ids, id])];
    },
    chips: () => ids.map((id) => [products.get(id)?.title ?? id, () => (ids = ids.filter((other) => other !== id))]),
  });
  return { element: picker, read: () => (single ? ids[0] : ids) };
}

/** Conditions that were written by hand, such as ranges, are kept as they are or removed whole. */
export function conditionPicker(shop, given) {
  const filters = new Map(Object.entries(given ?? {}));
  async function find(text) {
    const columns = shop.facets.filter((name) => !shop.flags.includes(name)).slice(0, 50);
    const { facets } = await search({ facets: columns, facet_query: text || null, facet_limit: OFFERED, limit: 0 });
    const all = Object.entries(facets).flatMap(([column, counts]) =>
      Object.entries(counts).map((entry) => [column, ...entry]),
    );
    return all.sort((a, b) => b[2] - a[2]).slice(0, OFFERED);
  }
  const picker = withChips({
    placeholder: "A brand, category, colour…",
    none: "No product has such a value.",
    find,
    show: ([column, value, number]) =>
      h(".line", h("span", condition(column, value)), h("small", plural(number, "product"))),
    add([column, value]) {
      const before = [filters.get(column) ?? []].flat();
      filters.set(column, [...new Set([...(isPlain(before) ? before : []), value])]);
    },
    chips: () => [...filters].map(([column, value]) => [condition(column, value), () => filters.delete(column)]),
  });
  return { element: picker, read: () => (filters.size ? Object.fromEntries(filters) : null) };
}

/** `chips` gives [text, remove] for each thing chosen. */
function withChips({ add, chips, ...more }) {
  const list = h("ul.chips");
  const box = combobox({ ...more, pick: (entry) => (add(entry), draw()) });
  function chip([text, remove]) {
    const act = () => (remove(), draw(), box.querySelector("input").focus());
    return h("li", h("span", text), button(`Remove ${text}`, act, { picture: "close", bare: true, look: "quiet" }));
  }
  const draw = () => fill(list, chips().map(chip));
  return h("div", box, draw());
}
