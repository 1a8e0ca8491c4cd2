// The dialog in which an experiment is planned.

import { buildInWords } from "../models/builds.js";
import { admin } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { ask, field, input, select } from "../parts/forms.js";
import { toast } from "../parts/ui.js";
import { FLAGS } from "./report.js";

export async function planExperiment(started) {
  const builds = (await admin("GET", "snapshots")).filter((build) => !build.problem);
  const name = input("", {
    required: true,
    maxlength: 64,
    pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]*",
    placeholder: "without-personalization",
  });
  const share = input(50, { type: "number", required: true, min: 1, max: 99 });
  const days = input(14, { type: "number", required: true, min: 1, max: 365 });
  const [control, treatment] = [arm("Control", builds), arm("Treatment", builds)];
  const body = [
    field("Name", name, "Letters, digits and dashes, with no spaces."),
    h(".row", control.element, treatment.element),
    h(
      ".row",
      field("Share, %", share, "Of shoppers, who get the treatment."),
      field("Days", days, "Whole weeks are best, since weekends differ."),
    ),
  ];
  async function submit() {
    const arms = { control: control.read(), treatment: treatment.read() };
    await admin("POST", "experiments", {
      name: name.value,
      ...arms,
      share: share.valueAsNumber / 100,
      days: days.valueAsNumber,
    });
    toast("The experiment has started.");
    await started();
  }
  ask("New experiment", body, { verb: "Start", submit });
}

function arm(title, builds) {
  const boxes = Object.keys(FLAGS).map((flag) => [flag, h("input", { type: "checkbox", checked: true })]);
  const build = select([["", "Whichever is served"], ...builds.map((build) => [build.name, buildInWords(build)])], "");
  return {
    element: h(
      "fieldset.arm",
      h("legend", title),
      boxes.map(([flag, box]) => h("label", box, FLAGS[flag])),
      field("Build", build),
    ),
    read: () => ({
      ...Object.fromEntries(boxes.map(([flag, box]) => [flag, box.checked])),
      snapshot: build.value || null,
    }),
  };
}
