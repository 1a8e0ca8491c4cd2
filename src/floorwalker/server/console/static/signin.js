// Signing in: with the admin key, or with the demo's link that works once.

import { addressOf, here } from "./parts/address.js";
import { send, session } from "./parts/api.js";
import { fill, h } from "./parts/dom.js";
import { field, input } from "./parts/forms.js";
import { notice } from "./parts/ui.js";

const REFUSALS = { 401: "That is not this shop's admin key.", 403: "That key can only search. Use the admin key." };

export const brand = () =>
  h(".brand", h("img", { src: "/console/static/logo.svg", alt: "" }), h("span", "Floorwalker"));

/** Trades a ticket in the address for the key. Gives the reason if the server refuses. */
export async function redeemTicket() {
  const { path, params } = here();
  const { ticket, ...others } = Object.fromEntries(params);
  if (!ticket) return;
  history.replaceState(null, "", addressOf(path, others));
  try {
    session.open((await (await send("POST", "/console/api/ticket", { ticket }, null)).json()).key);
  } catch (error) {
    return error.message;
  }
}

export function signInPage(problem, signedIn) {
  const key = input("", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "current-password",
  });
  const alert = h("div", { role: "alert" }, problem && notice("bad", "alert", problem));
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await send("GET", "/console/api/shop", undefined, key.value.trim());
    } catch (error) {
      const isTooShort = error.message.includes("own machine"); // the server's words say what to do
      return fill(alert, notice("bad", "alert", (!isTooShort && REFUSALS[error.status]) || error.message));
    }
    session.open(key.value.trim());
    signedIn();
  }
  const hint = [h("code", "floorwalker keys SHOP"), " prints it."];
  const form = [
    h("h1", "Sign in to the console"),
    field("Admin key", key, hint),
    alert,
    h("button.button.primary", "Sign in"),
  ];
  return h("main.alone", brand(), h("form.card.stack", { onsubmit }, form));
}
