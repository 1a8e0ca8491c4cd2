// The lists of queries, each with what can be done about it.

import { addressOf } from "../parts/address.js";
import { meter } from "../parts/charts.js";
import { h } from "../parts/dom.js";
import { count, money, percent, quoted } from "../parts/format.js";
import { badge, button, card, empty, table } from "../parts/ui.js";
import { editRule } from "../rules/form.js";
import { addRule } from "../rules/saving.js";

const tryIt = (query) => h("a.query", { href: addressOf("playground", { q: query }) }, query || "(no words)");
const QUERY = ["Search", (row) => tryIt(row.query), "text"];
const SEARCHES = ["Searches", (row) => count(row.searches), "number"];
const CLICKS = ["Click rate", (row) => percent(row.click_rate), "number"];

export function queryTables(traffic, { shop, exporter, more, limit, changed }) {
  function list(name, title, note, ifNone, columns) {
    const rows = traffic[name];
    const longer = more && rows.length === limit && h(".centred", button("Show more", more, { look: "link" }));
    const actions = rows.length > 0 && exporter(name, title.toLowerCase());
    return card({ title, note, actions }, rows.length ? [table(columns, rows), longer] : empty("search", ifNone));
  }
  const action = (label, query, act) =>
    button(label, act, { look: "link", key: `${label} ${query}`, "aria-label": `${label}: ${quoted(query)}` });
  const synonym = ({ query }) =>
    action("Add a synonym", query, () => editRule(shop, { kind: "synonyms", words: [query] }, changed));
  const pin = ({ query }) => action("Pin a product", query, () => editRule(shop, { kind: "pin", query }, changed));
  const block = ({ query, active }) =>
    active
      ? action("Block", query, () => addRule({ kind: "verbatim", query }, changed))
      : badge("plain", "Not rewritten now");
  const ifNoMisses =
    traffic.totals.no_results_rate == null
      ? "The log does not say what searches found"
      : "Every search found something";
  const most = traffic.top_queries[0]?.searches;

  return [
    list("top_queries", "Top searches", "Open one to see what it finds now.", "No search had any words", [
      QUERY,
      ["Searches", (row) => h(".measured", meter(row.searches / most), count(row.searches)), "number"],
      CLICKS,
      ["Conversion", (row) => percent(row.conversion), "number"],
      ["Revenue", (row) => money(row.revenue), "number.minor"],
    ]),
    h(
      ".pair",
      list("no_results", "Searches with no results", "Things to stock, or words that the catalog lacks.", ifNoMisses, [
        QUERY,
        SEARCHES,
        ["Action", synonym, "end"],
      ]),
      list(
        "no_clicks",
        "Searches with no clicks",
        "They found products, and nobody chose one.",
        "Every search has had a click",
        [QUERY, SEARCHES, ["Action", pin, "end"]],
      ),
    ),
    list(
      "rewrites",
      "Rewrites",
      "Typos that were mended. Block one that is wrong, and it is searched as typed.",
      "No search was rewritten",
      [
        ["Typed", QUERY[1], "text"],
        ["Searched as", (row) => row.rewritten, "text"],
        SEARCHES,
        ["Click rate", CLICKS[1], "number.minor"],
        ["Action", block, "end"],
      ],
    ),
  ];
}
