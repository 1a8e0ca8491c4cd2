// The Analytics page: what shoppers searched for, and what came of it.

import { remember } from "../parts/address.js";
import { admin, download } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { date } from "../parts/format.js";
import { input } from "../parts/forms.js";
import { button, choice, empty, heading, live } from "../parts/ui.js";
import { queryTables } from "./queries.js";
import { speed, trends } from "./trends.js";

const SPANS = [
  ["1", "Day"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
];
const ROWS = 10;
const MORE_ROWS = 100;

export function analyticsPage(shop, params) {
  const state = { days: params.get("days") ?? "30", until: params.get("until") ?? "", metric: "searches", limit: ROWS };
  const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
  const period = () => new URLSearchParams({ days: state.days, timezone, ...(state.until && { until: state.until }) });

  function change(changes) {
    Object.assign(state, changes);
    remember("analytics", { days: state.days, until: state.until });
    return report.reload();
  }

  const report = live(async () => {
    const traffic = await admin("GET", `analytics?${period()}&limit=${state.limit}`);
    const span =
      traffic.since === traffic.until ? date(traffic.until) : `${date(traffic.since)} to ${date(traffic.until)}`;
    if (!state.until) lastDay.value = traffic.until;
    if (!traffic.totals.searches) {
      const advice =
        "They appear here once the shop's pages search through this server, or you import a log that has some.";
      return h(
        ".card",
        empty("chart", `No searches ${traffic.since === traffic.until ? "on" : "from"} ${span}`, advice),
      );
    }
    const exporter = (table, what) => {
      const save = () =>
        download(`analytics.csv?${period()}&table=${table}`, `${table}-${traffic.since}-${traffic.until}.csv`);
      return button("CSV", save, { picture: "download", look: "quiet", "aria-label": `Export ${what} as CSV` });
    };
    const more = state.limit < MORE_ROWS && (() => change({ limit: MORE_ROWS }));
    return [
      trends(traffic, state, span, exporter),
      queryTables(traffic, { shop, exporter, more, limit: state.limit, changed: report.reload }),
      speed(traffic),
    ];
  }, ".stack.roomy");

  const lastDay = input(state.until, {
    type: "date",
    "aria-label": "Last day",
    onchange: () => change({ until: lastDay.value }),
  });
  const spans = choice("Period", SPANS, state.days, (days) => change({ days }));
  return [heading("Analytics", "What shoppers searched for, and what came of it.", spans, lastDay), report];
}
