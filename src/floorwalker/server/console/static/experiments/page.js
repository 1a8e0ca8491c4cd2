// The Experiments page: the list of A/B tests, and the report of one.

import { addressOf } from "../parts/address.js";
import { admin } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { date } from "../parts/format.js";
import { badge, button, card, empty, heading, live, table } from "../parts/ui.js";
import { planExperiment } from "./form.js";
import { armInWords, experimentReport } from "./report.js";

export function experimentsPage(shop, params) {
  let chosen = params.get("name");
  const body = live(async () => {
    const { running, experiments } = await admin("GET", "experiments");
    start.disabled = Boolean(running);
    start.title = running ? "One runs at a time. Stop it first." : "";
    if (!experiments.length) {
      const advice =
        "Give some shoppers a different search, and learn whether they click and buy more. Each shopper stays in one group.";
      return h(".card", empty("flask", "No experiments yet", advice));
    }
    const shown = experiments.find(({ name }) => name === chosen) ?? experiments[0];
    const [report, builds] = await Promise.all([admin("GET", `experiments/${shown.name}`), admin("GET", "snapshots")]);
    const link = ({ name }) =>
      h("a.query", { href: addressOf("experiments", { name }), "aria-current": name === shown.name }, name);
    const columns = [
      ["Name", link, "text"],
      ["Control", (row) => armInWords(row.control, builds)],
      ["Treatment", (row) => armInWords(row.treatment, builds)],
      ["Dates", (row) => `${date(row.started)} to ${date(row.ends)}`],
      ["State", ({ name }) => (name === running ? badge("accent", "Running") : badge("plain", "Over")), "end"],
    ];
    return [
      experimentReport(report, builds, body.reload),
      card({ title: "All experiments" }, table(columns, experiments, { stacked: true })),
    ];
  }, ".stack.roomy");

  const started = () => ((chosen = null), body.reload());
  const start = button("New experiment", () => planExperiment(started), { picture: "plus", look: "primary" });
  return [
    heading("Experiments", "Split shoppers between two ways of searching, and see which sells more.", start),
    body,
  ];
}
