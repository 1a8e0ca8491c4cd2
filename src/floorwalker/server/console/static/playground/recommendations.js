// Shelves of recommendations.

import { productsNamed, recommend } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { capitalised } from "../parts/format.js";
import { card, choice, empty, live, notice } from "../parts/ui.js";
import { productCard } from "./card.js";
import { nameOf } from "./shopper.js";

const KINDS = [
  ["for-you", "For you"],
  ["buy-again", "Buy again"],
  ["trending", "Trending"],
];

export function recommendations(scene) {
  let kind = "for-you";
  const list = live(async () => {
    const { who } = scene.state;
    const body = await shelf(scene, { ...who, kind, limit: 12 });
    const actions = choice("Kind of recommendation", KINDS, kind, (chosen) => ((kind = chosen), list.reload()));
    return card({ title: `Recommended for ${who ? nameOf(who) : "an anonymous visitor"}`, actions }, body);
  });
  return list;
}

/** One with a `title` is left out where too little is known to fill it. */
export async function shelf(scene, request, title) {
  const found = await recommend({ ...request, explain: true });
  if (title && (found.fallback || !found.hits.length)) return null;
  if (!found.hits.length) return empty("picture", "Nothing to recommend", "No product that fits is in stock.");
  const sources = await productsNamed(title ? [] : found.hits.flatMap((hit) => hit.explanation?.item ?? []));
  const reason = ({ explanation }) =>
    !title && explanation?.reason && `${capitalised(explanation.reason)} ${sources.get(explanation.item)?.title ?? ""}`;
  return h(
    "section.stack",
    title && h("h3", title),
    found.fallback &&
      notice("plain", "info", "Too little is known of this shopper for that, so these are popular products."),
    h(
      "ol.hits.shelf",
      found.hits.map((hit) => productCard(scene, hit, null, reason(hit))),
    ),
  );
}
