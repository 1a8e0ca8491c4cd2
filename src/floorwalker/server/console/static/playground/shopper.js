// Choosing whom to search as, and what they have done.

import { lookUp } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { day, plural } from "../parts/format.js";
import { combobox } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { picture } from "../parts/pictures.js";
import { button, card, live } from "../parts/ui.js";

const VERBS = { view: "Viewed", click: "Clicked", cart: "Put in cart", purchase: "Bought", rating: "Rated" };

export const nameOf = ({ user, visitor }) => (user ? `customer ${user}` : `visitor ${visitor}`);

const habits = ({ actions, purchases, brands }) =>
  [plural(actions, "action"), plural(purchases, "purchase"), brands.length > 0 && `lately ${brands.join(", ")}`]
    .filter(Boolean)
    .join(" · ");

export function shopperPanel(scene) {
  function choose(who) {
    scene.change({ who });
    history.reload();
  }
  const picker = combobox({
    "aria-label": "Search as a shopper",
    placeholder: "As a shopper…",
    none: "No shopper with a history has such an id.",
    find: (prefix) => lookUp("shoppers", { prefix }),
    show: (record) =>
      h(
        "div",
        h("b", record.user ?? record.visitor),
        record.user ? " customer" : " visitor",
        h("small", habits(record)),
      ),
    pick: ({ user, visitor }) => choose(user ? { user } : { visitor }),
  });
  picker.prepend(icon("person"));

  const history = live(async () => {
    const { who } = scene.state;
    if (!who) return null;
    const found = await lookUp("shoppers", { prefix: who.user ?? who.visitor });
    const record = found.find((record) => nameOf(record) === nameOf(who));
    const actions = button("Search as anyone", () => choose(null), { picture: "close" });
    const note = record ? habits(record) : "They have no history, so they see what anyone sees.";
    const list =
      record && h("ol.history", { tabindex: 0, "aria-label": "Latest first" }, visits(record.latest).map(step));
    return card({ title: `History of ${nameOf(who)}`, note, actions }, list);
  });
  return { picker, history };
}

/** Of a click, a cart and a purchase of one product in a row, only the last. */
const visits = (latest) => latest.filter((action, n) => action.item !== latest[n - 1]?.item);

function step({ event, time, rating, fields }) {
  const verb = h(`b.${event}`, VERBS[event], rating != null && ` ${rating}`);
  return h(
    "li.line",
    { title: fields.title },
    picture(fields),
    h("div", h("span", fields.title), h("small", verb, ` · ${day(time)}`)),
  );
}
