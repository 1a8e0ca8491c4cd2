// Product pictures. A catalog may name any host, and loading from one tells it who is looking at what. So none is asked
// until the user allows it. The choice is a cookie, from which the server writes the page's img-src.

import { h, webAddress } from "./dom.js";
import { icon } from "./icons.js";
import { button, notice } from "./ui.js";

const COOKIE = "floorwalker-pictures";
const DRAWN = "/console/pictures/"; // the simulator's
const A_YEAR = 365 * 24 * 3600;

export const allowedHosts = document.cookie.match(`(?:^|; )${COOKIE}=([^;]+)`)?.[1].split("|") ?? [];

export function allowHosts(origins) {
  document.cookie = `${COOKIE}=${origins.join("|")}; path=/console; max-age=${A_YEAR}; samesite=strict`;
  location.reload();
}

/** A path is taken to be on the site of the product's own page. */
function addressOf({ image, url }) {
  if (!image) return null;
  const base = image.startsWith(DRAWN) ? location : (webAddress(url) ?? undefined);
  const address = webAddress(image.startsWith("//") ? `https:${image}` : image, base);
  return address && /^[a-z0-9.-]+$/.test(address.hostname) ? address : null;
}

const mayLoad = ({ origin, pathname }) =>
  allowedHosts.includes(origin) || (origin === location.origin && pathname.startsWith(DRAWN));

export function picture(fields = {}) {
  const address = addressOf(fields);
  if (!address || !mayLoad(address)) return h(".picture", icon("picture"));
  const image = h("img", {
    loading: "lazy",
    alt: "",
    src: address.href,
    onerror: () => image.replaceWith(icon("picture")),
  });
  return h(".picture", image);
}

/** Offers to load from the host that has most of these products' missing pictures. */
export function offerPictures(hits) {
  const held = hits.map((hit) => addressOf(hit.fields)).filter((address) => address && !mayLoad(address));
  const [commonest] = [...Map.groupBy(held, (address) => address.origin).values()].sort((a, b) => b.length - a.length);
  if (!commonest) return null;
  const { origin, host } = commonest[0];
  const allow = button("Show pictures", () => allowHosts([...allowedHosts, origin]));
  return notice(
    "plain",
    "picture",
    h("span", "Pictures are on ", h("b", host), ", which this browser would contact."),
    allow,
  );
}
