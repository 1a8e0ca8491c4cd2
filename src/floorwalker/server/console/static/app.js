// The frame around the pages: signing in, the navigation, and the theme.

import { analyticsPage } from "./analytics/page.js";
import { experimentsPage } from "./experiments/page.js";
import { modelsPage } from "./models/page.js";
import { here } from "./parts/address.js";
import { lookUp, session } from "./parts/api.js";
import { fill, h } from "./parts/dom.js";
import { icon } from "./parts/icons.js";
import { allowedHosts, allowHosts } from "./parts/pictures.js";
import { badge, button, failure, toasts } from "./parts/ui.js";
import { playgroundPage } from "./playground/page.js";
import { rulesPage } from "./rules/page.js";
import { brand, redeemTicket, signInPage } from "./signin.js";

const PAGES = [
  { path: "playground", title: "Playground", picture: "search", draw: playgroundPage },
  { path: "analytics", title: "Analytics", picture: "chart", draw: analyticsPage },
  { path: "rules", title: "Rules", picture: "sliders", draw: rulesPage },
  { path: "models", title: "Models", picture: "layers", draw: modelsPage },
  { path: "experiments", title: "Experiments", picture: "flask", draw: experimentsPage },
];
const THEME = "floorwalker-theme";

async function start() {
  const problem = await redeemTicket();
  if (!session.key) return signIn(problem);
  try {
    frame(await lookUp("shop"));
  } catch (error) {
    if (session.key) fill(document.body, h("main.alone", failure(error, start)));
  }
}

function signIn(problem) {
  onhashchange = () => here().params.has("ticket") && start();
  document.title = "Sign in · Floorwalker";
  fill(document.body, signInPage(problem, start)).querySelector("input").focus();
}

function frame(shop) {
  const main = h("main", { tabindex: -1 });
  const links = PAGES.map(({ path, title, picture }) => h("a", { href: `#/${path}` }, icon(picture), title));
  const tool = (label, picture, act) => button(label, act, { picture, bare: true, look: "quiet" });
  const tools = [
    tool("Switch between light and dark", "theme", switchTheme),
    allowedHosts.length > 0 && tool("Stop loading pictures from other hosts", "picture", () => allowHosts([])),
    tool("Sign out", "leave", () => session.close()),
  ];
  const which = h(".shop", h("b", shop.name), shop.simulated && badge("warn", "Simulated data"));
  const side = h("header.side", brand(), which, h("nav", { "aria-label": "Pages" }, links), h(".actions", tools));
  fill(document.body, h("button.button.skip", { onclick: () => main.focus() }, "Skip to the page"), side, main, toasts);

  function show() {
    const { path, params } = here();
    const page = PAGES.find((page) => page.path === path) ?? PAGES[0];
    links.forEach((link, n) => (link.ariaCurrent = PAGES[n] === page ? "page" : null));
    document.title = `${page.title} · Floorwalker`;
    document.querySelectorAll("dialog").forEach((open) => open.close());
    fill(toasts); // an Undo belongs to the page that offered it
    fill(main, page.draw(shop, params));
    scrollTo(0, 0);
  }
  show();
  onhashchange = () => {
    if (here().params.has("ticket")) return start();
    show();
    main.focus({ preventScroll: true });
  };
}

function switchTheme() {
  const wasDark =
    (localStorage.getItem(THEME) ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  localStorage.setItem(THEME, wasDark ? "light" : "dark");
  applyTheme();
}

function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME);
}

addEventListener("signedout", (event) => signIn(event.detail));
applyTheme();
start();
