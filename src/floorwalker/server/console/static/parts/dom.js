// The one way of making elements. A string is only ever a text node or an attribute's value, and an address is only
// ever http or https. The page's Content-Security-Policy makes the browser refuse innerHTML and its kin as well.

const SVG = "http://www.w3.org/2000/svg";

/** h("button.primary", {onclick}, "Save"). Children may be nested in arrays; null and false are left out. */
export const h = (name, ...rest) => make((tag) => document.createElement(tag), name, rest);
export const svg = (name, ...rest) => make((tag) => document.createElementNS(SVG, tag), name, rest);

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** As `fill`, and the focus moves to the new element that has the same `data-key` as the old. */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  fill(element, children);
  if (!focused || focused === element) return;
  const twin = [...element.querySelectorAll("[data-key]")].find((other) => other.dataset.key === focused.dataset.key);
  (focused.isConnected ? focused : (twin ?? element.closest("[tabindex]")))?.focus({ preventScroll: true });
}

export function webAddress(text, base) {
  const url = URL.parse(text, base);
  return url && ["http:", "https:"].includes(url.protocol) ? url : null;
}

let ids = 0;
export const newId = () => `id-${++ids}`;

function make(create, name, rest) {
  const [tag, ...classes] = name.split(".");
  const element = create(tag || "div");
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(properties)) {
    if (value == null || (value === false && !key.startsWith("aria-"))) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else if (!["href", "src"].includes(key) || webAddress(value, location)) element.setAttribute(key, value);
  }
  return fill(element, rest);
}
