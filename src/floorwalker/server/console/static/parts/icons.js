// Line icons on a grid of 24.

import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  search: `${ring(11, 11, 6.5)}M16 16l4.5 4.5`,
  chart: "M4 4v16h16M8 15l3.5-4.5 3 2.5L20 6.5",
  sliders: `M4 7h8M17 7h3M4 17h3M12 17h8${ring(14.5, 7, 2.5)}${ring(9.5, 17, 2.5)}`,
  layers: "M12 4l8.5 4.5L12 13 3.5 8.5zM3.5 12.5L12 17l8.5-4.5M3.5 16.5L12 21l8.5-4.5",
  flask: "M9 3.5h6M10 3.5v6l-5.3 9.2q-.7 1.8 1.3 1.8h12q2 0 1.3-1.8L14 9.5v-6M7.3 15h9.4",
  person: `${ring(12, 8, 3.8)}M4.5 20q1.5-5.5 7.5-5.5t7.5 5.5`,
  pin: "M9 4h6M10 4v6l-3.5 4.5h11L14 10V4M12 14.5V21",
  hide: "M3 12q9-12 18 0-9 12-18 0M5 20L19 4",
  up: "M12 19V5M6 11l6-6 6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  redirect: "M4 19v-4q0-6 6-6h10M15 4l5 5-5 5",
  equal: "M5 9q3.5-3 7 0t7 0M5 16q3.5-3 7 0t7 0",
  block: `${ring(12, 12, 8.5)}M6 6l12 12`,
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  edit: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  bin: "M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
  download: "M12 4v11M7 10.5l5 5 5-5M5 20h14",
  check: "M5 12.5l4.5 4.5L19 7.5",
  alert: "M12 4l9 16H3zM12 10v4.5M12 17.3v.2",
  info: `${ring(12, 12, 8.5)}M12 11v5.5M12 7.7v.2`,
  clock: `${ring(12, 12, 8.5)}M12 7v5l3.5 2`,
  undo: "M9 5L4 10l5 5M4 10h11q5 0 5 5v4",
  picture: `M4 5h16v14H4zM4 16l5-5 4.5 4.5L16 13l4 4${ring(15.5, 9, 1)}`,
  theme: `${ring(12, 12, 8)}M12 4v16M12 8.5l6-2M12 13l7.5-2.5M12 17.5l7-2.5`,
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
