// A long job on the server, such as a build, whose progress is followed while the page is open.

import { meter } from "../parts/charts.js";
import { h } from "../parts/dom.js";
import { dateAndTime, moment } from "../parts/format.js";
import { live, notice } from "../parts/ui.js";

const EVERY = 1000; // milliseconds

/** Draws the status that `read` gives, again and again while it is running. `ended` is called when it no longer is. */
export function follow(read, draw, ended = () => {}) {
  let [timer, wasRunning] = [null, false];
  const element = live(async () => {
    const status = await read();
    const isRunning = status.state === "running";
    clearTimeout(timer);
    if (isRunning) timer = setTimeout(() => element.isConnected && element.reload(), EVERY);
    else if (wasRunning) ended();
    wasRunning = isRunning;
    return draw(status);
  });
  return element;
}

export function progress({ state, stage, done, total, started, finished, error }) {
  if (state === "failed")
    return notice("bad", "alert", h("div", h("h3", `It failed on ${dateAndTime(finished)}`), h("p", error)));
  if (state !== "running") return null;
  const seconds = Math.max(0, Math.round((Date.now() - moment(started)) / 1000));
  const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  const named = {
    role: "progressbar",
    "aria-label": stage,
    ...(total > 1 && { "aria-valuenow": done, "aria-valuemax": total }),
  };
  return h(".progress", named, h("b", `${stage}…`), h("small", clock), meter(total > 1 ? done / total : 1));
}
