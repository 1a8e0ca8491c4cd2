// Why a hit is where it is: the ranker's own inputs and estimates, in a shop's words.

import { productsNamed } from "../parts/api.js";
import { meter } from "../parts/charts.js";
import { h } from "../parts/dom.js";
import { percent, plural, quoted, roughPercent } from "../parts/format.js";
import { picture } from "../parts/pictures.js";
import { notice, point } from "../parts/ui.js";
import { nameOf } from "./shopper.js";

const CLEARLY = Math.log(1.25); // a ratio nearer to 1 than this is not worth a sentence
const NOTABLE = 0.1; // share of the model's attention

const plus = (text) => point("good", "up", text);
const minus = (text) => point("warn", "down", text);
const either = (logRatio, more, less) => (logRatio > CLEARLY ? plus(more) : logRatio < -CLEARLY && minus(less));
const group = (title, ...points) =>
  points.some(Boolean) && h("div", h("h4", title), h("ul.points", points.filter(Boolean)));

export async function why(hit, { place, asked, found }) {
  const { features, attention = {}, boost, buried } = hit.explanation;
  const past = await productsNamed(Object.keys(attention).filter((id) => attention[id] >= NOTABLE));
  return h(
    "section.stack",
    h("h3", `Why it is number ${place} for ${asked.who ? nameOf(asked.who) : "an anonymous visitor"}`),
    asked.sort && notice("plain", "info", "You chose the order, so nothing below decided its place."),
    hit.pinned && notice("accent", "pin", "A rule pins it here, whatever the ranker thinks."),
    boost && notice("accent", "up", `A rule ranks it as if it were ${boost} times as likely to be chosen.`),
    buried && notice("warn", "down", "A rule buries it after the other matches."),
    chances(hit, found.hits),
    group("The search", ...fit(hit, found)),
    group("Other shoppers", ...popularity(features)),
    asked.who && group("This shopper", ...taste(features, hit.fields)),
    past.size > 0 && reminders(attention, past),
    h("details", h("summary", "All that the ranker was given"), h("dl.facts", Object.entries(features).map(feature))),
  );
}

const feature = ([name, value]) => [h("dt", h("code", name)), h("dd", value)];

function chances(hit, hits) {
  const chance = (label, name) => {
    if (hit.explanation[name] == null) return null;
    const all = hits.map((other) => other.explanation[name]);
    const mean = all.reduce((sum, value) => sum + value) / all.length;
    const bar = meter(hit.explanation[name] / Math.max(...all));
    return h(
      ".stat",
      h("span", label),
      h("strong", percent(hit.explanation[name])),
      bar,
      h("small", `Page average: ${percent(mean)}`),
    );
  };
  const estimates = [chance("Chance of a click", "p_click"), chance("Chance of a purchase", "p_buy")];
  return estimates.some(Boolean) && h(".stats", estimates);
}

function fit({ explanation: { features, searched_for: query }, fields }, { product_type: type }) {
  const lacks = features.words > 0 ? "Has only some of the words" : "Has none of the words";
  return [
    query && (features.words >= 1 ? plus(`Has every word of ${quoted(query)}`) : minus(`${lacks} of ${quoted(query)}`)),
    features.text >= 0.95 && plus("Its text is among the closest matches"),
    features.text > 0 && features.text < 0.6 && minus("Other products' text matches better"),
    type &&
      (features.type_match > 0
        ? plus(`Is the kind of product wanted: ${type}`)
        : minus(`Is not the kind wanted: ${type}`)),
    fields.in_stock === false && minus("Is sold out, so it follows those in stock"),
  ];
}

function popularity(features) {
  const [share, buyers] = [Math.expm1(features.chosen_share) / 100, Math.round(Math.expm1(features.bought_for_query))];
  const times = Math.expm1(features.users); // the average product's shoppers
  const fewer = times > 0 ? "Draws fewer shoppers than the average product" : "Nobody has looked at it yet";
  return [
    share >= 0.01 &&
      plus(`Gets about ${roughPercent(Number(share.toPrecision(2)))} of the choices made after this search`),
    buyers > 0 && plus(`${plural(buyers, "shopper")} bought it after this search`),
    either(Math.log(times), `Draws ${times.toFixed(1)} times as many shoppers as the average product`, fewer),
    either(
      features.click_rate,
      "Is clicked more than its usual place would explain",
      "Is clicked less than its usual place would explain",
    ),
    either(
      features.buy_rate,
      "Those who look at it buy it more often than is usual",
      "Those who look at it buy it less often than is usual",
    ),
  ];
}

function taste(features, { brand }) {
  const brandShare = features.brand_lately ** 2;
  const points = [
    features.bought > 0 ? plus("Has bought it before") : features.met > 0 && plus("Has looked at it before"),
    features.disliked > 0 && minus("Rated it poorly"),
    brand && features.brand_met > 0 && plus(`Has chosen ${brand} ${brandShare >= 0.05 ? "lately" : "before"}`),
    features.similar > 1 && plus("Shoppers who chose the same things chose this too"),
    features.likeness > 0.3 && plus("Is described like what they chose lately"),
  ];
  return points.some(Boolean) ? points : [h("li.muted", "Nothing in their history points to it.")];
}

function reminders(attention, past) {
  const row = ([id, fields]) =>
    h("li.line", picture(fields), h("span", fields.title), h("small", percent(attention[id])));
  const heaviest = [...past].sort(([a], [b]) => attention[b] - attention[a]);
  return h("div", h("h4", "What the model weighed most in their history"), h("ul.lines", heaviest.map(row)));
}
