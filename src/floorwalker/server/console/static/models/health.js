// Whether the shop's data is fit to learn from, and what to send next.

import { admin } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { count, date, plural } from "../parts/format.js";
import { card, live, point, stat } from "../parts/ui.js";

export function health() {
  const body = live(async () => {
    const found = await admin("GET", "check");
    const events = Object.values(found.events).reduce((sum, number) => sum + number, 0);
    const part = (title, ...content) => h("section", h("h4", title), content);
    const model = ({ name, ready, reason }) => point(ready ? "good" : "plain", ready ? "check" : "clock", h("b", name), h("small", reason));
    const finding = ({ ok, text }) => point(ok ? "good" : "warn", ok ? "check" : "alert", text);
    return [
      h(
        ".stats",
        stat("Products", count(found.products), plural(found.variants, "variant")),
        stat("Events", count(events), found.first ? `${date(found.first)} to ${date(found.last)}` : "None so far"),
        stat("Shoppers", count(found.shoppers), found.bot_count > 0 && `and ${plural(found.bot_count, "likely robot")}`),
        stat("Searches", count(found.searches)),
      ),
      h(
        ".pair",
        part("Findings", h("ul.points", found.findings.map(finding))),
        part("What can be learned", h("ul.points", found.models.map(model))),
      ),
      found.advice.length > 0 && part("What to send next", h("ul.points", found.advice.map((text) => point("accent", "plus", text)))),
    ];
  }, ".stack.roomy");
  return card({ title: "Data health", note: "What the shop has sent, and whether it is fit to learn from." }, body);
}
