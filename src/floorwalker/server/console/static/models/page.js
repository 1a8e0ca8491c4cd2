// The Models page: whether the data is sound, what was learned from it, and how well that does.

import { heading } from "../parts/ui.js";
import { builds } from "./builds.js";
import { evaluation } from "./evaluation.js";
import { health } from "./health.js";

export const modelsPage = () => [
  heading("Models", "What the shop has learned, from what, and how well it does."),
  builds(),
  health(),
  evaluation(),
];
