// The Playground: search as a shopper would, beside an anonymous visitor, and change what comes first.

import { remember } from "../parts/address.js";
import { search } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { columnName } from "../parts/format.js";
import { input, select } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { heading, live } from "../parts/ui.js";
import { facetPanel, searchWithFacets } from "./facets.js";
import { recommendations } from "./recommendations.js";
import { results } from "./results.js";
import { shopperPanel } from "./shopper.js";

const PAGE = 12;
const MOST = 240; // hits on the page
const FACET_VALUES = 200;
const TYPING_PAUSE = 60; // milliseconds

export function playgroundPage(shop, params) {
  const who = ["user", "visitor"].filter((kind) => params.get(kind)).map((kind) => ({ [kind]: params.get(kind) }))[0];
  const state = {
    query: params.get("q") ?? "",
    who,
    filters: {},
    sort: null,
    limit: PAGE,
    prefix: false,
    rewrite: true,
  };

  /** What the parts of the page read and call. */
  const scene = {
    shop,
    state,
    more: () => state.limit < MOST && (() => scene.change({ limit: state.limit + PAGE })),
    change(changes) {
      const isNewShopper = "who" in changes;
      Object.assign(state, { limit: PAGE }, changes);
      remember("playground", { q: state.query, ...state.who });
      if (isNewShopper) advice.reload();
      return found.reload();
    },
    refresh: () => Promise.all([found.reload(), advice.reload()]),
  };

  const facets = facetPanel(scene);
  const found = live(async () => {
    const asked = { ...state };
    const { query, filters, sort, limit, prefix, rewrite } = asked;
    const request = {
      query,
      filters,
      sort,
      limit,
      prefix,
      rewrite,
      facet_limit: FACET_VALUES,
      highlight: true,
      explain: true,
    };
    const [theirs, anyones] = await Promise.all([
      asked.who && search({ ...request, ...asked.who }),
      searchWithFacets(shop, request),
    ]);
    return [facets.draw(anyones), results(scene, asked, theirs, anyones)];
  }, ".found");
  const advice = recommendations(scene);
  const shopper = shopperPanel(scene);

  return [
    heading("Playground", "Try searches as any shopper. They are never logged, and never join an experiment."),
    h(".toolbar", searchBox(scene), shopper.picker, sortMenu(scene)),
    shopper.history,
    found,
    advice,
  ];
}

function searchBox(scene) {
  let timer;
  function typed(prefix) {
    clearTimeout(timer);
    timer = setTimeout(() => scene.change({ query: box.value, prefix, rewrite: true }), TYPING_PAUSE);
  }
  const box = input(scene.state.query, {
    type: "search",
    placeholder: "Search the shop",
    "aria-label": "Search the shop",
    "aria-keyshortcuts": "/",
    maxlength: 512,
    spellcheck: "false",
    oninput: () => typed(true),
  });
  const onsubmit = (event) => (event.preventDefault(), typed(false));
  return h("form.searchbox", { role: "search", onsubmit }, icon("search"), box, h("kbd", { "aria-hidden": true }, "/"));
}

function sortMenu(scene) {
  const orders = scene.shop.numbers.flatMap((name) => [
    [`${name}:asc`, `${columnName(name)}, low to high`],
    [`${name}:desc`, `${columnName(name)}, high to low`],
  ]);
  const onchange = (event) => scene.change({ sort: event.target.value || null });
  return select([["", "Best first"], ...orders], "", { "aria-label": "Order", onchange });
}

addEventListener("keydown", (event) => {
  const box = document.querySelector(".searchbox input");
  if (event.key !== "/" || !box || event.target.closest("input, select, dialog")) return;
  event.preventDefault();
  box.select();
});
