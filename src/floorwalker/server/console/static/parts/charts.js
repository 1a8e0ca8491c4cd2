// Charts, in SVG. Across, everything is placed in percent, so that they fit any width without stretching their text.

import { fill, h, svg } from "./dom.js";

const HEIGHT = 220;
const DATE_LABELS = 6;

const across = (share) => `${100 * share}%`;

export const meter = (share) => h(".meter", h("i", { style: { width: across(Math.min(share || 0, 1)) } }));

/** Round numbers that enclose a range, in about so many `steps` at most. */
function ticks(low, high, steps) {
  const rough = (high - low || 1) / steps;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= rough);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: Math.max(last - first, 1) + 1 }, (_, n) => (first + n) * step);
}

/** The line through `values` in a box of 100 by 100, with gaps for nulls, and the area under it. */
function curve(values, top, look) {
  const runs = [[]];
  values.forEach((value, n) =>
    value == null ? runs.push([]) : runs.at(-1).push([(100 * (n + 0.5)) / values.length, 100 - (100 * value) / top]),
  );
  const drawn = runs.filter((run) => run.length);
  return svg(
    `svg.curve.${look}`,
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
    svg("path.area", { d: drawn.map((run) => `M${run[0][0]},100L${run.join(" ")}V100z`).join("") }),
    svg("path.stroke", { d: drawn.map((run) => `M${run.join(" ")}h0`).join("") }), // h0 makes a dot of a lone point
  );
}

export const sparkline = (values) => h(".sparkline", curve(values, Math.max(...values) || 1, "first"));

/** `series` are {name, values}, one value for each of the `labels`. The pointer and the arrow keys read them. */
export function timeChart({ title, labels, series, format, axis = format, bars = false }) {
  const levels = ticks(0, Math.max(...series.flatMap((one) => one.values)), 5);
  const [top, count] = [levels.at(-1), labels.length];
  const [x, y] = [(n) => across((n + 0.5) / count), (value) => HEIGHT * (1 - value / top)];
  const lookOf = (n) => (n ? "second" : "first");

  const grid = levels.map((level) => [
    svg("line.grid", { x1: 0, x2: "100%", y1: y(level), y2: y(level) }),
    svg("text.level", { x: -10, y: y(level) }, axis(level)),
  ]);
  const every = Math.ceil(count / DATE_LABELS);
  const dates = labels.map(
    (label, n) => n % every === every >> 1 && svg("text.date", { x: x(n), y: HEIGHT + 22 }, label),
  );
  const bar = (value, n) =>
    svg("rect.bar", {
      x: across((n + 0.15) / count),
      width: across(0.7 / count),
      y: y(value),
      height: HEIGHT - y(value),
      rx: 2,
    });
  const marks = bars ? series[0].values.map(bar) : series.map((one, n) => curve(one.values, top, lookOf(n)));
  const [cursor, tip] = [svg("g"), h(".tip", { role: "status" })];

  let at = count - 1;
  function read(place) {
    at = Math.max(0, Math.min(count - 1, place));
    const dots = series.map(
      ({ values }, n) => values[at] != null && svg(`circle.dot.${lookOf(n)}`, { cx: x(at), cy: y(values[at]), r: 4.5 }),
    );
    fill(cursor, svg("line.rule", { x1: x(at), x2: x(at), y1: 0, y2: HEIGHT }), dots);
    fill(
      tip,
      h("small", labels[at]),
      series.map((one) => h("div", `${one.name} `, h("b", format(one.values[at])))),
    );
    tip.style.left = x(at);
    tip.classList.toggle("flipped", at >= count / 2);
  }
  const leave = () => [cursor, tip].forEach((element) => fill(element));
  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -count, End: count }[event.key];
    if (step) (event.preventDefault(), read(at + step));
  }
  function point(event) {
    const { left, width } = plot.getBoundingClientRect();
    read(Math.floor((count * (event.clientX - left)) / width));
  }
  const handlers = {
    onkeydown,
    onpointermove: point,
    onpointerdown: point,
    onfocus: () => read(at),
    onblur: leave,
    onpointerleave: leave,
  };
  const named = { tabindex: 0, role: "group", "aria-label": `${title}. The arrow keys read its values.` };
  const plot = h(
    ".plot",
    { ...named, ...handlers },
    svg("svg", { width: "100%", height: HEIGHT, "aria-hidden": true }, grid, dates, marks, cursor),
    tip,
  );
  const legend =
    series.length > 1 &&
    h(
      ".legend",
      series.map((one, n) => h(`span.${lookOf(n)}`, one.name)),
    );
  return h(".chart", plot, legend);
}

/** A dot with its whisker for each of the `rows`: {label, value, low, high, tone}. A line marks `reference`. */
export function intervalChart({ rows, format, axis = format, reference }) {
  const known = rows.filter((row) => row.value != null);
  if (!known.length) return null;
  const ends = [
    ...known.flatMap(({ value, low, high }) => [value, low ?? value, high ?? value]),
    reference ?? known[0].value,
  ];
  const levels = ticks(Math.min(...ends), Math.max(...ends), 7);
  const x = (value) => across((value - levels[0]) / (levels.at(-1) - levels[0]));
  const upright = (look, value) => svg(`line.${look}`, { x1: x(value), x2: x(value), y1: 0, y2: "100%" });
  const row = ({ label, value, low, high, tone = "accent" }) => [
    h("span.label", label),
    svg(
      `svg.interval.${tone}`,
      { "aria-hidden": true },
      levels.map((level) => upright("grid", level)),
      reference != null && upright("rule", reference),
      low != null && high != null && svg("line.whisker", { x1: x(low), x2: x(high), y1: "50%", y2: "50%" }),
      svg("circle.dot", { cx: x(value), cy: "50%", r: 6 }),
    ),
    h(
      "span.value",
      h("b", format(value)),
      low != null && high != null && h("small", `${format(low)} to ${format(high)}`),
    ),
  ];
  const scale = svg(
    "svg.scale",
    { "aria-hidden": true },
    levels.map((level) => svg("text.date", { x: x(level), y: 16 }, axis(level))),
  );
  return h(".intervals", known.map(row), scale);
}
