// The last offline evaluation, and running another.

import { lookUp } from "../parts/api.js";
import { intervalChart } from "../parts/charts.js";
import { h } from "../parts/dom.js";
import { capitalised, count, date, money, roughPercent, score } from "../parts/format.js";
import { button, card, choice, empty, table } from "../parts/ui.js";
import { follow, progress } from "./job.js";

const ALL = "all searches";
const RANKERS = { text: "Words alone", untrained: "Untrained", nam: "Learned" };

const nameOf = (ranker) => RANKERS[ranker] ?? `Learned (${ranker})`;
const isLearned = ({ ranker }) => !["text", "untrained"].includes(ranker);
const signed = (value) => `${value > 0 ? "+" : ""}${score(value)}`;
const labelled = (label, { ranker }) => `${capitalised(label)}${ranker === "nam" ? "" : ` (${ranker})`}`;

const VIEWS = {
  Ranking: ({ quality }) => ({
    note: "How near the top each ranking put what shoppers chose (NDCG@10). Higher is better.",
    rows: quality
      .filter((row) => row.segment === ALL)
      .map((row) => ({ label: nameOf(row.ranker), ...row.ndcg, tone: isLearned(row) ? "accent" : "plain" })),
    format: score,
    more: otherMetrics(quality.filter((row) => row.segment === ALL)),
  }),
  "Where it helps": ({ quality }) => ({
    note: "What learning adds to the untrained ranking's score. A bar wholly right of the line is a clear gain.",
    rows: quality.filter(isLearned).map((row) => ({ label: labelled(row.segment, row), ...row.lift })),
    format: signed,
    reference: 0,
  }),
  Calibration: ({ calibration, conversion }) => ({
    note: `The ${conversion}s that the model predicted, over those that happened, by how often products were shown before. 1 is right.`,
    rows: calibration.map((row) => ({ label: labelled(row.level, row), ...row.pcoc })),
    format: money,
    reference: 1,
  }),
  Similarity: ({ hit_rates: rates }) => ({
    note: "How often a chosen product was among the 30 nearest to the shopper's last one, by each measure of nearness.",
    rows: rates.map((row) => ({ label: capitalised(row.measure), ...row.rate })),
    format: roughPercent,
  }),
  "Met before": ({ familiarity, conversion }) => ({
    note: `How often a product led to a ${conversion}, if the shopper had met it before and if not.`,
    rows: familiarity.flatMap(({ level, met, others }) => [
      { label: `${capitalised(level)}, met before`, ...met },
      { label: `${capitalised(level)}, not met`, ...others, tone: "plain" },
    ]),
    format: roughPercent,
  }),
};

export function evaluation() {
  let view = "Ranking";
  function draw(status) {
    const { report } = status;
    start.disabled = status.state === "running";
    if (!report)
      return (
        progress(status) ??
        empty("chart", "Not evaluated yet", "It takes about as long as a build, and changes nothing that is served.")
      );
    const { note, more, ...chart } = VIEWS[view](report);
    const views = Object.keys(VIEWS).map((name) => [name, name]);
    return [
      progress(status),
      h(
        "div",
        choice("Part of the report", views, view, (chosen) => ((view = chosen), job.reload())),
      ),
      h("p", note),
      intervalChart(chart) ??
        empty("chart", "The log cannot tell", "This needs searches with impressions, and some purchases."),
      more,
      h(
        "small",
        `Trained on events before ${date(report.cut)}, and tested on ${count(report.searches)} later searches. Bars are 95% intervals.`,
      ),
    ];
  }
  const start = button("Evaluate", () => lookUp("evaluation", {}).then(job.reload), { picture: "chart" });
  const job = follow(() => lookUp("evaluation"), draw);
  return card(
    { title: "Evaluation", note: "Trains on the older events, and is tested on the newest searches.", actions: start },
    job,
  );
}

function otherMetrics(rows) {
  const metrics = { ndcg: "NDCG@10", err: "ERR@10", mrr: "MRR", auc: "AUC", gauc: "GAUC" };
  const columns = Object.entries(metrics).map(([key, name]) => [name, (row) => score(row[key].value), "number"]);
  return h(
    "details",
    h("summary", "Other measures"),
    table([["Ranking", (row) => nameOf(row.ranker)], ...columns], rows),
  );
}
