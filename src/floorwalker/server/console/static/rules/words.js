// Each kind of rule, and a rule as a sentence.

import { h } from "../parts/dom.js";
import { columnName, date, moment, plural, quoted } from "../parts/format.js";

export const KINDS = {
  pin: { name: "Pin", picture: "pin", about: "Put a product at a fixed place." },
  boost: { name: "Boost", picture: "up", about: "Move matching products up." },
  bury: { name: "Bury", picture: "down", about: "Put products after the other matches." },
  hide: { name: "Hide", picture: "hide", about: "Leave products out of results and counts." },
  synonyms: { name: "Synonyms", picture: "equal", about: "Let each of these words find the others." },
  redirect: { name: "Redirect", picture: "redirect", about: "Send a search to a page of the shop." },
  verbatim: { name: "No rewrite", picture: "block", about: "Search for these words just as they were typed." },
};
const NAMED = 3; // products in a sentence
const A_DAY = 86_400_000;

export const itemsOf = (rule) => rule.items ?? (rule.item ? [rule.item] : []);
export const namedIn = (rule) => itemsOf(rule).slice(0, NAMED);
export const isPlain = (value) => [value].flat().every((part) => typeof part === "string");

export const condition = (column, value) =>
  `${columnName(column)}: ${isPlain(value) ? [value].flat().join(" or ") : JSON.stringify(value)}`;

/** `products` gives titles by id. */
export function inWords(rule, products = new Map()) {
  const strong = (text) => h("b", text);
  const others = itemsOf(rule).length - NAMED;
  const targets = [
    ...namedIn(rule).map((id) => strong(products.get(id)?.title ?? id)),
    others > 0 && plural(others, "other product"),
    rule.filters && [
      "products with ",
      strong(
        Object.entries(rule.filters)
          .map((entry) => condition(...entry))
          .join(" and "),
      ),
    ],
  ];
  const what = targets.filter(Boolean).map((target, n) => [n > 0 && ", ", target]);
  const sentences = {
    pin: () => ["Pin ", what, ` at number ${rule.position ?? 1} in `, scope(rule)],
    boost: () => ["Boost ", what, ` ×${rule.factor ?? 5} in `, scope(rule)],
    bury: () => ["Bury ", what, " in ", scope(rule)],
    hide: () => ["Hide ", what, " from ", scope(rule)],
    redirect: () => ["Send ", scope(rule), " to ", strong(rule.url)],
    synonyms: () => [rule.words.map((word, n) => [n > 0 && " = ", strong(quoted(word))])],
    verbatim: () => ["Never rewrite ", strong(quoted(rule.query))],
  };
  return sentences[rule.kind]();
}

function scope({ query, match, product_type: type }) {
  if (!query && !type) return "every search";
  const words = query && [match === "contains" ? " that contain " : " for ", h("b", quoted(query))];
  return ["searches", words, type && [query ? " and want " : " that want ", h("b", type)]];
}

/** [tone, words]. A bare date is a whole day in UTC. */
export function period({ start, end }) {
  const time = (text, after) => (text.length > "2027-01-31".length ? moment(text).getTime() : Date.parse(text) + after);
  if (end && time(end, A_DAY) <= Date.now()) return ["plain", `Ended ${date(end)}`];
  if (start && time(start, 0) > Date.now()) return ["warn", `From ${date(start)}`];
  return ["good", end ? `Until ${date(end)}` : "In force"];
}
