// The Rules page: every merchandising rule as a sentence, newest first.

import { addressOf } from "../parts/address.js";
import { admin, productsNamed } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { count, plural } from "../parts/format.js";
import { input, select } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { badge, button, card, empty, heading, live } from "../parts/ui.js";
import { editRule } from "./form.js";
import { removeRule } from "./saving.js";
import { inWords, itemsOf, KINDS, namedIn, period } from "./words.js";

const SHOWN = 100;

const textOf = (value) => (value instanceof Object ? Object.values(value).map(textOf).join(" ") : String(value));

export function rulesPage(shop, params) {
  let fetched; // kept while the user narrows the list, which may be long
  const changed = () => ((fetched = null), list.reload());
  const words = input(params.get("find") ?? "", {
    type: "search",
    placeholder: "Find by words, a product's id or a note",
    "aria-label": "Find a rule",
    oninput: () => list.reload(),
  });
  const kinds = [["", "All kinds"], ...Object.entries(KINDS).map(([kind, { name }]) => [kind, name])];
  const kind = select(kinds, "", { "aria-label": "Kind", onchange: () => list.reload() });

  const finder = h(".toolbar", { hidden: true }, h(".searchbox", icon("search"), words), kind);

  const list = live(async () => {
    const { rules } = (fetched ??= await admin("GET", "rules"));
    finder.hidden = !rules.length;
    if (!rules.length) {
      const playground = h("a", { href: addressOf("playground") }, "Playground");
      return h(
        ".card",
        empty(
          "sliders",
          "No rules yet",
          "Add one here, or pin and hide products as you search in the ",
          playground,
          ".",
        ),
      );
    }
    const text = words.value.trim().toLowerCase();
    const fits = (rule) => (!kind.value || rule.kind === kind.value) && textOf(rule).toLowerCase().includes(text);
    const fitting = rules.filter(fits).reverse();
    const shown = fitting.slice(0, SHOWN);
    const products = await productsNamed(shown.flatMap(namedIn));
    const title =
      fitting.length < rules.length
        ? `${count(fitting.length)} of ${plural(rules.length, "rule")}`
        : plural(rules.length, "rule");
    const note = fitting.length > SHOWN && `These are the newest ${SHOWN}. Type to find the others.`;
    const rows = shown.map((rule) => row(shop, rule, products, changed));
    return card({ title, note }, rows.length ? h("ul.rules", rows) : empty("search", "No rule matches"));
  });

  const add = button("New rule", () => editRule(shop, { kind: "pin" }, changed), { picture: "plus", look: "primary" });
  return [
    heading("Rules", "What you want changed about the results. A rule holds from the next search, with no build.", add),
    finder,
    list,
  ];
}

function row(shop, rule, products, changed) {
  const tool = (label, picture, act) =>
    button(label, act, { picture, bare: true, look: "quiet", key: `${label} ${rule.id}` });
  const isMissing = itemsOf(rule).length > 0 && namedIn(rule).some((id) => !products.has(id));
  const trial = rule.query ?? rule.words?.[0] ?? rule.product_type;
  return h(
    "li",
    h(`span.kind.${rule.kind}`, { title: KINDS[rule.kind].name }, icon(KINDS[rule.kind].picture)),
    h("div", h("p", inWords(rule, products)), rule.note && h("small", rule.note)),
    h(
      ".actions",
      isMissing && badge("warn", "Not in the catalog"),
      badge(...period(rule)),
      trial && h("a.button.quiet", { href: addressOf("playground", { q: trial }) }, "Try"),
      tool("Edit", "edit", () => editRule(shop, rule, changed)),
      tool("Remove", "bin", () => removeRule(rule, changed)),
    ),
  );
}
