// The kept builds: which is served, how each scored, building anew and rolling back.

import { admin } from "../parts/api.js";
import { meter } from "../parts/charts.js";
import { h } from "../parts/dom.js";
import { count, dateAndTime, plural, score } from "../parts/format.js";
import { ask } from "../parts/forms.js";
import { badge, button, card, live, notice, table, toast } from "../parts/ui.js";
import { follow, progress } from "./job.js";

const ranking = ({ ranker }) => (ranker === "nam" ? "Learned" : "Untrained");
const when = ({ built, name }) => (built ? dateAndTime(built) : name);

export const buildInWords = (build) => `${when(build)} (${ranking(build).toLowerCase()})`;

export function builds() {
  const list = live(async () => {
    const kept = await admin("GET", "snapshots");
    const served = kept.find((build) => build.served);
    const columns = [
      ["Built", (build) => [h("b", when(build)), h("small", build.name)]],
      ["Learned from", (build) => [plural(build.events, "event"), h("small", `${count(build.products)} products`)]],
      ["Ranking", (build) => (build.problem ? [badge("bad", "Unusable"), h("small", build.problem)] : ranking(build))],
      ["Validation", ({ validation }) => scores(validation)],
      [
        "State",
        (build) => (build.served ? badge("good", "Served") : !build.problem && rollBack(build, kept, list.reload)),
        "end",
      ],
    ];
    return [
      served?.reason &&
        notice(
          "plain",
          "info",
          h("span", h("b", `The ${ranking(served).toLowerCase()} ranking is served. `), served.reason),
        ),
      table(columns, kept, { stacked: true }),
      h(
        "small",
        "A score (NDCG@10) is 1 if what shoppers chose lately always came first. Search and recommendations do not compare.",
      ),
    ];
  });

  const start = button("Build now", () => admin("POST", "build").then(job.reload), {
    picture: "layers",
    look: "primary",
  });
  function draw(status) {
    start.disabled = status.state === "running";
    return progress(status);
  }
  const job = follow(() => admin("GET", "build"), draw, list.reload);
  const note = "A build learns from all the events so far. Shoppers are served as usual while it runs.";
  return card({ title: "Builds", note, actions: start }, job, list);
}

function scores(validation) {
  const names = { nam: "Learned search", text: "Untrained search", for_you: "Recommendations" };
  const known = Object.keys(names).filter((name) => name in validation);
  if (!known.length) return h("span.muted", "Too few events");
  return h(
    ".scores",
    known.map((name) => [h("small", names[name]), meter(validation[name]), h("span", score(validation[name]))]),
  );
}

function rollBack(build, kept, changed) {
  const verb = kept.indexOf(build) > kept.findIndex((other) => other.served) ? "Roll back" : "Serve";
  const warning = h(
    "p",
    `Shoppers get the models of ${buildInWords(build)} from their next search. Products, stock and rules stay as they are now.`,
  );
  async function submit() {
    await admin("POST", "rollback", { snapshot: build.name });
    toast(`The build of ${when(build)} is served.`);
    await changed();
  }
  return button(verb, () => ask("Serve this build?", warning, { verb, submit }), { picture: "undo" });
}
