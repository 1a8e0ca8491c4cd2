// One product, in the results or among recommendations.

import { addressOf } from "../parts/address.js";
import { h } from "../parts/dom.js";
import { money } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { picture } from "../parts/pictures.js";
import { badge, button } from "../parts/ui.js";
import { addRule } from "../rules/saving.js";
import { openProduct } from "./product.js";

/** `standing` is for a search's hits: {place, usually (an anonymous visitor's place), asked, found}. */
export function productCard(scene, hit, standing, note) {
  const { brand, title, price, in_stock: inStock } = hit.fields;
  const key = `${standing?.asked.who ? "theirs" : "any"} ${hit.id}`;
  const onclick = () => openProduct(scene, hit, standing);
  return h(
    "li.hit",
    picture(hit.fields),
    standing && h(".standing", h("span.place", standing.place), movement(standing)),
    h("small.maker", marked(brand, hit.highlights?.brand)),
    h(
      "button.title",
      { type: "button", "aria-haspopup": "dialog", "data-key": key, onclick },
      marked(title, hit.highlights?.title),
    ),
    h(
      ".price",
      price != null && h("b", money(price)),
      hit.pinned && badge("accent", "Pinned"),
      hit.partial && badge("plain", "Looser match"),
      inStock === false && badge("warn", "Sold out"),
    ),
    note && h("small.reason", note),
    standing?.asked.query.trim() ? quickRules(scene, hit, standing, key) : null,
  );
}

function movement({ place, usually }) {
  if (!usually || usually === place) return null;
  const said =
    usually === Infinity ? "Further down for an anonymous visitor" : `Number ${usually} for an anonymous visitor`;
  const steps = usually === Infinity ? "new" : Math.abs(usually - place);
  const look = usually > place ? "rose" : "fell";
  return h(
    `span.moved.${look}`,
    { title: said, role: "img", "aria-label": said },
    icon(usually > place ? "up" : "down"),
    steps,
  );
}

function quickRules(scene, hit, { asked, found }, key) {
  const query = found.rewritten ?? asked.query.trim();
  const rule = (label, picture, rule) =>
    button(label, () => addRule({ ...rule, query }, scene.refresh), { picture, bare: true, key: `${picture} ${key}` });
  // It takes the pin's place, so that a second tap does not land on Hide.
  const named = { title: "See its rules", "aria-label": "See its rules", "data-key": `pin ${key}` };
  const toRule = h("a.button.bare", { href: addressOf("rules", { find: hit.id }), ...named }, icon("sliders"));
  return h(
    ".quick",
    hit.pinned ? toRule : rule("Pin to the top of this search", "pin", { kind: "pin", item: hit.id }),
    rule("Hide from this search", "hide", { kind: "hide", items: [hit.id] }),
  );
}

/** The server's spans count characters, where a JavaScript string counts UTF-16 units. */
function marked(text = "", spans = []) {
  const characters = [...text];
  const cuts = [0, ...spans.flat(), characters.length];
  return cuts.slice(1).map((end, n) => {
    const piece = characters.slice(cuts[n], end).join("");
    return n % 2 ? h("mark", piece) : piece;
  });
}
