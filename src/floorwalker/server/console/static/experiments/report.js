// One experiment's verdict, and the figures behind it.

import { buildInWords } from "../models/builds.js";
import { admin } from "../parts/api.js";
import { intervalChart, meter } from "../parts/charts.js";
import { h } from "../parts/dom.js";
import { capitalised, change, count, date, moment, money, percent, plural, roughPercent } from "../parts/format.js";
import { ask } from "../parts/forms.js";
import { badge, button, card, notice, table } from "../parts/ui.js";

export const FLAGS = {
  personalize: "Personalization",
  rewrite: "Typo rewriting",
  product_type: "Product type detection",
};
const METRICS = {
  click_rate: { name: "Click rate", about: "Searches that led to a click", format: percent },
  conversion: { name: "Conversion", about: "Shoppers who bought", format: percent },
  revenue: { name: "Revenue per shopper", about: "All that they spent", format: money },
};
const VERDICTS = {
  better: ["good", "check", "The treatment is better"],
  worse: ["bad", "down", "The treatment is worse"],
  mixed: ["warn", "alert", "The results are mixed"],
  unbalanced: ["warn", "alert", "The split is off"],
  "wrong build": ["warn", "alert", "A group got the wrong build"],
  "too early": ["plain", "clock", "Too early to tell"],
  "no clear difference": ["plain", "equal", "No clear difference"],
};
const A_DAY = 86_400_000;

export function armInWords(arm, builds) {
  const build = builds.find(({ name }) => name === arm.snapshot);
  const off = Object.keys(FLAGS)
    .filter((flag) => !arm[flag])
    .map((flag) => `no ${FLAGS[flag].toLowerCase()}`);
  const differences = [...(arm.snapshot ? [`the build of ${build ? buildInWords(build) : arm.snapshot}`] : []), ...off];
  return capitalised(differences.join(", ") || "the search as it is served");
}

export function experimentReport(report, builds, changed) {
  const { experiment, state } = report;
  const [tone, picture, verdict] = VERDICTS[report.verdict];
  const days = (moment(experiment.ends) - moment(experiment.started)) / A_DAY;
  const gone = (Date.now() - moment(experiment.started)) / A_DAY;
  const notes = {
    running: `Day ${Math.max(1, Math.ceil(gone))} of ${Math.ceil(days)}. It ends by itself on ${date(experiment.ends)}.`,
    stopped: `Stopped early, on ${date(experiment.ends)}.`,
    complete: `Ran from ${date(experiment.started)} to ${date(experiment.ends)}.`,
  };
  const lifts = report.metrics.map(({ metric, lift, verdict }) => ({
    label: METRICS[metric].name,
    ...lift,
    tone: VERDICTS[verdict][0],
  }));
  const bounded = lifts.filter(({ low }) => low != null); // a dot with no bar would look certain
  const chart = intervalChart({ rows: bounded, format: change, axis: roughPercent, reference: 0 });
  return [
    card(
      { title: experiment.name, note: notes[state], actions: state === "running" && stopButton(experiment, changed) },
      state === "running" && meter(gone / days),
      notice(tone, picture, h("div", h("h3", verdict), h("p", report.summary))),
      chart && [
        h(
          "div",
          h("h3", "The treatment against the control"),
          h(
            "p.muted",
            "The truth is very likely within each bar. One that crosses the line at zero shows no clear difference.",
          ),
        ),
        chart,
      ],
    ),
    h(".pair", figures(report), groups(report, builds)),
  ];
}

function stopButton({ name }, changed) {
  const warning = h(
    "p",
    "All shoppers go back to the search as it is served. The report is kept, but the experiment cannot be resumed.",
  );
  const submit = () => admin("POST", `experiments/${name}/stop`).then(changed);
  return button("Stop", () => ask(`Stop ${name}?`, warning, { verb: "Stop it", look: "danger", submit }));
}

function figures({ metrics, revenue_cap: cap }) {
  const of = (arm) => (row) => METRICS[row.metric].format(row[arm]);
  const columns = [
    ["Measure", ({ metric }) => [h("b", METRICS[metric].name), h("small", METRICS[metric].about)]],
    ["Control", of("control"), "number"],
    ["Treatment", of("treatment"), "number"],
    ["Verdict", ({ verdict }) => badge(VERDICTS[verdict][0], capitalised(verdict)), "end.minor"],
  ];
  const note = cap != null && `One shopper's spending counts up to ${money(cap)}, so that no one order decides.`;
  return card({ title: "Figures", note }, table(columns, metrics));
}

function groups(report, builds) {
  const { balance, crossed, experiment } = report;
  const columns = [
    ["Group", (arm) => [h("b", capitalised(arm)), h("small", armInWords(experiment[arm], builds))]],
    ["Shoppers", (arm) => count(report[arm].shoppers), "number"],
    ["Searches", (arm) => count(report[arm].searches), "number.minor"],
    ["Buyers", (arm) => count(report[arm].buyers), "number"],
  ];
  const isKnown = balance.share != null;
  const note = isKnown
    ? `${percent(balance.share)} of shoppers are in the treatment, of ${roughPercent(experiment.share)} planned.`
    : "Nobody has searched yet.";
  return card(
    {
      title: "The split",
      note,
      actions: isKnown && (balance.ok ? badge("good", "Balanced") : badge("bad", "Unbalanced")),
    },
    table(columns, ["control", "treatment"]),
    crossed > 0 && h("small", `${plural(crossed, "shopper")} met both groups by logging in. Each counts in the first.`),
  );
}
