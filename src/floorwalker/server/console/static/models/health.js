// Whether the shop's data is fit to learn from, and what to send next.

import { admin } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { count, date, plural } from "../parts/format.js";
import { button, card, empty, live, point, stat } from "../parts/ui.js";

const CHECKED_UNASKED = 1_000_000; // events: a check reads the whole log, on the server that shoppers use

export function health() {
  let isAsked = false;
  const body = live(async () => {
    const isLarge = (await admin("GET", "snapshots")).some((build) => build.events > CHECKED_UNASKED);
    if (isLarge && !isAsked) return empty("clock", "Not checked yet", "The log is long, so a check takes a while.");
    return findings(await admin("GET", "check"));
  }, ".stack.roomy");
  function check() {
    isAsked = true;
    return body.reload();
  }
  const note = "What the shop has sent, and whether it is fit to learn from.";
  return card({ title: "Data health", note, actions: button("Check now", check, { picture: "check" }) }, body);
}

const part = (title, points) => points.length > 0 && h("section", h("h3.caption", title), h("ul.points", points));
const finding = ({ ok, text }) => point(ok ? "good" : "warn", ok ? "check" : "alert", text);
const advice = (text) => point("accent", "plus", text);
const model = ({ name, ready, reason }) =>
  point(ready ? "good" : "plain", ready ? "check" : "clock", h("b", name), h("small", reason));

function findings(found) {
  const events = Object.values(found.events).reduce((sum, number) => sum + number, 0);
  const robots = found.bot_count > 0 && plural(found.bot_count, "likely robot");
  return [
    h(
      ".stats",
      stat("Products", count(found.products), plural(found.variants, "variant")),
      stat("Events", count(events), found.first ? `${date(found.first)} to ${date(found.last)}` : "None so far"),
      stat("Shoppers", count(found.shoppers), robots),
      stat("Searches", count(found.searches)),
    ),
    h(".pair", part("Findings", found.findings.map(finding)), part("What can be learned", found.models.map(model))),
    part("What to send next", found.advice.map(advice)),
  ];
}
