// What a search found: a line about it, then the hits, in two columns if a shopper is chosen.

import { h, webAddress } from "../parts/dom.js";
import { plural, quoted } from "../parts/format.js";
import { offerPictures } from "../parts/pictures.js";
import { badge, button, empty, notice } from "../parts/ui.js";
import { editRule } from "../rules/form.js";
import { productCard } from "./card.js";
import { nameOf } from "./shopper.js";

const RANKERS = {
  nam: "Ranked by the learned model",
  text: "Ranked by words and popularity",
  popular: "Most popular first",
  sort: "In the order you chose",
};

export function results(scene, asked, theirs, anyones) {
  const query = asked.query.trim();
  const addSynonym = () => editRule(scene.shop, { kind: "synonyms", words: [query] }, scene.refresh);
  const synonym = query && button("Add a synonym", addSynonym, { picture: "equal", key: "synonym" });
  const more = anyones.hits.length < anyones.total && scene.more();
  return h(
    "section.stack",
    { "aria-label": "Results" },
    h(".summary", summary(scene, asked, anyones), synonym || null),
    anyones.redirect && redirect(anyones.redirect),
    offerPictures(anyones.hits),
    hits(scene, asked, theirs, anyones),
    more && h(".centred", button("Show more", more, { key: "more" })),
  );
}

function summary(scene, { query, rewrite }, found) {
  const asTyped = button("Search as typed", () => scene.change({ rewrite: false }), { look: "link" });
  return h(
    "p",
    { role: "status" },
    h("b", plural(found.total, "product")),
    found.rewritten && [h("span", "for ", h("b", quoted(found.rewritten))), asTyped],
    !rewrite && h("span", `for ${quoted(query)}, as typed`),
    found.product_type && badge("accent", `Wants: ${found.product_type}`),
    found.hits.length > 0 && h("span.muted", RANKERS[found.ranker]),
  );
}

function redirect(url) {
  const target = webAddress(url) ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, url) : h("b", url);
  return notice("plain", "redirect", h("span", "A rule sends shoppers who search for this to ", target));
}

function hits(scene, asked, theirs, anyones) {
  if (!anyones.hits.length) return nothing(asked);
  return [
    anyones.total === 0 && notice("warn", "info", "Nothing matches, so shoppers are shown these looser matches."),
    theirs ? compared(scene, asked, theirs, anyones) : grid(scene, asked, anyones),
  ];
}

function nothing({ query, filters }) {
  if (Object.keys(filters).length) return empty("search", "Nothing passes these filters", "Clear some to see more.");
  return empty("search", `Nothing matches ${quoted(query)}`, "If the shop sells it by another name, add a synonym.");
}

function grid(scene, asked, found, beside) {
  const places = beside && new Map(beside.hits.map((hit, n) => [hit.id, n + 1]));
  const cards = found.hits.map((hit, n) => {
    const standing = { place: n + 1, usually: places && (places.get(hit.id) ?? Infinity), asked, found };
    return productCard(scene, hit, standing);
  });
  return h("ol.hits", cards);
}

function compared(scene, asked, theirs, anyones) {
  const column = (title, list) => h("section", { "aria-label": title }, h("h2", title), list);
  return h(
    ".compared",
    column(`For ${nameOf(asked.who)}`, grid(scene, asked, theirs, anyones)),
    column("For an anonymous visitor", grid(scene, { ...asked, who: null }, anyones)),
  );
}
