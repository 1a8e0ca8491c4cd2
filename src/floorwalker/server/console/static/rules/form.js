// The dialog in which a rule is made or changed.

import { productsNamed } from "../parts/api.js";
import { fill, h } from "../parts/dom.js";
import { ask, field, input, select } from "../parts/forms.js";
import { choice } from "../parts/ui.js";
import { conditionPicker, productPicker } from "./pickers.js";
import { addRule } from "./saving.js";
import { itemsOf, KINDS } from "./words.js";

const SCOPE = ["match", "query", "product_type"];
const FIELDS = {
  pin: [...SCOPE, "item", "position"],
  boost: [...SCOPE, "items", "filters", "factor"],
  bury: [...SCOPE, "items", "filters"],
  hide: [...SCOPE, "items", "filters"],
  synonyms: ["words"],
  redirect: [...SCOPE, "url"],
  verbatim: ["query"],
};

/** `draft` is a saved rule, or the beginnings of a new one. */
export async function editRule(shop, draft, changed) {
  const parts = partsOf(shop, draft, await productsNamed(itemsOf(draft)));
  const body = h(".stack");
  let kind;
  function show(chosen) {
    kind = chosen;
    fill(body, h("p.muted", KINDS[kind].about), layout(kind, parts));
  }
  function submit() {
    const values = [...FIELDS[kind], "start", "end", "note"].map((name) => [name, parts[name].read()]);
    const rule = Object.fromEntries(values.filter(([, value]) => value != null && value !== ""));
    if (kind === "pin" && !rule.item) throw new Error("Choose the product to pin.");
    if (kind === "synonyms" && rule.words.length < 2)
      throw new Error("Give at least two words, with a comma between them.");
    if (rule.items?.length === 0 && !rule.filters) throw new Error("Choose some products, or a brand or category.");
    return addRule({ id: draft.id, kind, ...rule }, changed, draft.id && draft);
  }
  show(draft.kind);
  const kinds = choice(
    "Kind of rule",
    Object.entries(KINDS).map(([kind, { name }]) => [kind, name]),
    kind,
    show,
  );
  const dates = h(
    ".row",
    field("First day", parts.start.element, "Optional. Days are in UTC."),
    field("Last day", parts.end.element),
  );
  ask(draft.id ? "Edit the rule" : "New rule", [kinds, body, dates, field("Note", parts.note.element)], {
    verb: "Save the rule",
    submit,
  });
}

/** Each field's `element`, and how to `read` it. They outlast a change of kind. */
function partsOf(shop, draft, products) {
  const part = (element, convert = (text) => text) => ({ element, read: () => convert(element.value.trim()) });
  const text = (name, more) => part(input(draft[name] ?? "", { maxlength: 512, ...more }));
  const number = (name, usual, more) =>
    part(input(draft[name] ?? usual, { type: "number", required: true, ...more }), Number);
  // A date box would drop the hour of a rule that has one, and a comma would split a phrase that has one.
  const when = (name) => text(name, { type: /^(\d{4}-\d\d-\d\d)?$/.test(draft[name] ?? "") ? "date" : "text" });
  const listed = (draft.words ?? []).join(", ");
  const split = (words) =>
    words === listed
      ? (draft.words ?? [])
      : words
          .split(",")
          .map((word) => word.trim())
          .filter(Boolean);
  return {
    match: part(
      select(
        [
          ["is", "is"],
          ["contains", "contains"],
        ],
        draft.match,
      ),
    ),
    query: text("query"),
    product_type: text("product_type"),
    item: productPicker(itemsOf(draft).slice(0, 1), products, { single: true }),
    items: productPicker(itemsOf(draft), products),
    filters: conditionPicker(shop, draft.filters),
    position: number("position", 1, { min: 1, max: 100 }),
    factor: number("factor", 5, { min: 0.001, max: 1_000_000, step: "any" }),
    words: part(input(draft.words?.length === 1 ? `${listed}, ` : listed, { required: true }), split),
    url: text("url", { required: true, maxlength: 2048 }),
    start: when("start"),
    end: when("end"),
    note: text("note"),
  };
}

function layout(kind, parts) {
  const labelled = (name, label, hint) => FIELDS[kind].includes(name) && field(label, parts[name].element, hint);
  if (kind === "verbatim") return labelled("query", "The search");
  if (kind === "synonyms")
    return labelled("words", "Words that mean the same", "With commas between them: couch, sofa, settee");
  const anything = kind === "redirect" ? null : "Leave empty for every search.";
  return [
    h(
      ".row",
      labelled("match", "When the search"),
      labelled("query", "These words", anything),
      labelled("product_type", "And wants the type", "Optional."),
    ),
    labelled("item", "Product"),
    labelled("items", "Products"),
    labelled("filters", "And all products with"),
    labelled("position", "Place"),
    labelled("factor", "Strength", "They rank as if so many times likelier to be chosen."),
    labelled("url", "Address", "Such as /help/returns, or one that begins with https://"),
  ];
}
