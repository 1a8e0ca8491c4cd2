// The drawer that a hit opens: what it is, why it is there, rules to move it, and what goes with it.

import { h, webAddress } from "../parts/dom.js";
import { columnName, money } from "../parts/format.js";
import { dialog } from "../parts/forms.js";
import { picture } from "../parts/pictures.js";
import { button, live } from "../parts/ui.js";
import { editRule } from "../rules/form.js";
import { KINDS } from "../rules/words.js";
import { shelf } from "./recommendations.js";
import { why } from "./why.js";

export function openProduct(scene, hit, standing) {
  document.querySelector("dialog.drawer")?.close();
  const { title, description, price, image: _, url, ...others } = hit.fields;
  const query = standing && (standing.found.rewritten ?? standing.asked.query.trim());

  const rule = (kind) => {
    const draft = { kind, query: query || undefined, ...(kind === "pin" ? { item: hit.id } : { items: [hit.id] }) };
    const saved = () => (drawer.close(), scene.refresh());
    return button(KINDS[kind].name, () => editRule(scene.shop, draft, saved), { picture: KINDS[kind].picture });
  };
  const link = webAddress(url) && h("a", { href: url, target: "_blank", rel: "noreferrer" }, "Open in the shop");
  const about = h(".stack", price != null && h("strong", money(price)), description && h("p.muted", description), link);
  const columns = Object.entries(others).map(([name, value]) => [
    h("dt", columnName(name)),
    h("dd", [value].flat().join(", ")),
  ]);
  const related = (name, kind) => live(() => shelf(scene, { item: hit.id, kind, limit: 6 }, name));

  const drawer = dialog(
    title,
    h(
      ".stack.roomy",
      h(".product", picture(hit.fields), about),
      h(".moves", ["pin", "boost", "bury", "hide"].map(rule)),
      standing && live(() => why(hit, standing)),
      related("Similar products", "similar"),
      related("Often bought with it", "bought-together"),
      h("section", h("h3", "In the catalog"), h("dl.facts", columns)),
    ),
    "drawer",
  );
}
