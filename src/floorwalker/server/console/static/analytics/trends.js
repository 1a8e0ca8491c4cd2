// The headline figures, each of which opens as a chart, and the speed of answers.

import { sparkline, timeChart } from "../parts/charts.js";
import { fill, h } from "../parts/dom.js";
import { compact, count, day, hour, milliseconds, money, percent, plural, roughPercent } from "../parts/format.js";
import { card, stat } from "../parts/ui.js";

const rate = { format: percent, axis: roughPercent };
const METRICS = {
  searches: {
    name: "Searches",
    about: "A search typed letter by letter counts once",
    format: count,
    axis: compact,
    bars: true,
  },
  click_rate: { name: "Click rate", about: "The share of searches that led to a click", ...rate },
  conversion: { name: "Conversion", about: "The share of searches that led to a purchase", ...rate },
  revenue: {
    name: "Revenue",
    about: "Of the purchases that searches led to",
    format: money,
    total: count,
    axis: compact,
    bars: true,
  },
  no_results_rate: { name: "No results", about: "The share of searches that found nothing", ...rate },
};

// The clock time is already that of the zone asked for.
const labelsOf = ({ series, step }) =>
  series.map(({ start }) => (step === "hour" ? hour(start) : day(start.slice(0, 10))));

export function trends(traffic, state, span, exporter) {
  const valuesOf = (metric) => traffic.series.map((period) => period[metric]);
  const chart = h("div");
  function show(metric) {
    state.metric = metric;
    const { name, about, ...drawing } = METRICS[metric];
    const header = {
      title: `${name} by ${traffic.step}`,
      note: `${about}. ${span}.`,
      actions: exporter("series", "the figures over time"),
    };
    const drawn = timeChart({
      title: name,
      labels: labelsOf(traffic),
      series: [{ name, values: valuesOf(metric) }],
      ...drawing,
    });
    fill(
      chart,
      card(
        header,
        drawn,
        metric === "revenue" &&
          traffic.unpriced > 0 &&
          h("p.muted", `${plural(traffic.unpriced, "purchase")} had no price.`),
      ),
    );
  }
  const notes = {
    searches: `by ${plural(traffic.totals.shoppers, "shopper")}`,
    revenue: traffic.shop_revenue > 0 && `${percent(traffic.totals.revenue / traffic.shop_revenue)} of all sales`,
  };
  const tiles = Object.entries(METRICS).map(([metric, { name, format, total = format }]) => {
    const radio = {
      type: "radio",
      name: "metric",
      checked: metric === state.metric,
      "data-key": metric,
      onchange: () => show(metric),
    };
    return h(
      "label.tile",
      h("input", radio),
      stat(name, total(traffic.totals[metric]), notes[metric] ?? "of searches"),
      sparkline(valuesOf(metric)),
    );
  });
  show(state.metric);
  return [h(".tiles", { role: "radiogroup", "aria-label": "Figure to chart" }, tiles), chart];
}

export function speed(traffic) {
  const { latency } = traffic;
  if (!latency)
    return card({ title: "Speed", note: "Known only for searches that this server answered. These were imported." });
  const line = (name, column) => ({ name, values: traffic.series.map((period) => period[column]) });
  const series = [line("Half within", "p50_ms"), line("95% within", "p95_ms")];
  const figures = [
    ["Half within", latency.p50_ms],
    ["95% within", latency.p95_ms],
    ["99% within", latency.p99_ms],
  ];
  return card(
    { title: "Speed", note: `The time to answer ${plural(latency.pages, "page")}, not counting the network.` },
    h(
      ".stats",
      figures.map(([label, time]) => stat(label, milliseconds(time))),
    ),
    timeChart({ title: "Speed", labels: labelsOf(traffic), series, format: milliseconds }),
  );
}
