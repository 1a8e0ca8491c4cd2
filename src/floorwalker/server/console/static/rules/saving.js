// Adding and removing rules. They reach real shoppers at once, so each can be undone.

import { admin, productsNamed } from "../parts/api.js";
import { toast } from "../parts/ui.js";
import { inWords, namedIn } from "./words.js";

const put = (rule) => admin("POST", "rules", rule);
const remove = (rule) => admin("DELETE", `rules/${rule.id}`);

/** A rule with an id takes the place of the one that it was `before`. `changed` is called after, and after an undoing. */
export async function addRule(rule, changed, before) {
  const saved = await put(rule);
  toast(["Rule saved: ", inWords(saved, await productsNamed(namedIn(saved)))], {
    undo: () => (before ? put(before) : remove(saved)).then(changed),
  });
  await changed();
}

export async function removeRule(rule, changed) {
  await remove(rule);
  toast("Rule removed.", { undo: () => put(rule).then(changed) });
  await changed();
}
