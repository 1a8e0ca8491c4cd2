"""Edit a shop's rules. Every worker follows an edit from its next request."""

import os
import secrets
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from floorwalker.data.errors import InputError, NotFound
from floorwalker.data.requests import checked
from floorwalker.data.rules import DOCUMENT, MAX_RULES, Pin, Rule, Rules, Synonyms, Targeted
from floorwalker.search.rulebook import usable_filters
from floorwalker.search.synonyms import stand_ins
from floorwalker.search.view import View
from floorwalker.store.log import ChangeLog

Given = Rule | Mapping[str, Any]


class Merchandising:
    """Pins, boosts, burying, hiding, redirects, synonyms and blocked rewrites."""

    def __init__(self, log: ChangeLog, view: Callable[[], View]) -> None:
        self._log, self._view = log, view

    def list(self) -> Sequence[Rule]:
        """Oldest first."""
        return self._log.document(DOCUMENT, Rules).rules

    def add(self, rule: Given) -> Rule:
        """Add a rule, in place of any with its id."""
        (added,) = self._checked([rule])
        self._check_items(added)
        self._revise(lambda rules: [*(other for other in rules if other.id != added.id), added])
        return added

    def remove(self, rule_id: str) -> None:
        def without(rules: Sequence[Rule]) -> Sequence[Rule]:
            if all(rule.id != rule_id for rule in rules):
                raise NotFound(f"There is no rule {rule_id[:70]!r}")
            return [rule for rule in rules if rule.id != rule_id]

        self._revise(without)

    def replace(self, rules: Iterable[Given]) -> Sequence[Rule]:
        """All or none. They may name products that are gone, so that an old export can always be read back."""
        new = self._checked(rules)
        self._revise(lambda _: new)
        return new

    def as_text(self) -> str:
        """TOML, to review and to keep under version control."""
        tables = (msgspec.toml.encode({"rules": _without_nulls(msgspec.to_builtins(rule))}) for rule in self.list())
        return "\n".join(table.decode().replace("[rules]", "[[rules]]", 1) for table in tables) or "rules = []\n"

    def load(self, path: str | os.PathLike) -> Sequence[Rule]:
        """Replace the rules with those of a TOML file."""
        try:
            document = msgspec.to_builtins(tomllib.loads(Path(path).read_text("utf-8-sig")))
            if not document:  # more likely a slip than a wish to lose them all
                raise InputError("the file is empty. To remove every rule, write: rules = []")
            return self.replace(checked(Rules, **document).rules)
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None

    def _revise(self, change: Callable[[Sequence[Rule]], Sequence[Rule]]) -> None:
        def revised(document: Rules) -> Rules:
            if len(rules := change(document.rules)) > MAX_RULES:
                raise InputError(f"A shop may have at most {MAX_RULES:,} rules")
            return Rules(tuple(rules))

        self._log.revise(DOCUMENT, Rules, revised)

    def _checked(self, given: Iterable[Given]) -> Sequence[Rule]:
        """With ids, and certain to compile: one bad rule would otherwise stop every worker."""
        try:
            plain = msgspec.to_builtins([*given])
        except (TypeError, UnicodeEncodeError) as error:
            raise InputError(f"rules: {error}") from None
        rules = [
            msgspec.structs.replace(rule, id=rule.id or secrets.token_hex(4))
            for rule in checked(Rules, rules=plain).rules
        ]
        for rule_id, times in Counter(rule.id for rule in rules).most_common(1):
            if times > 1:
                raise InputError(f"Two rules have the id {rule_id!r}")
        snapshot = self._view().snapshot
        for rule in rules:
            for phrase in filter(None, (getattr(rule, name, None) for name in ("query", "product_type"))):
                if not snapshot.index.language.key(phrase):  # it would hold for every search
                    raise InputError(f"{phrase!r} has no words")
            if isinstance(rule, Targeted):
                usable_filters(snapshot.products, rule)
            elif isinstance(rule, Synonyms):
                stand_ins([rule.words], snapshot.index.language, len)
        return rules

    def _check_items(self, rule: Rule) -> None:
        products = self._view().snapshot.products
        for item in [rule.item] if isinstance(rule, Pin) else getattr(rule, "items", ()):
            if not products.variants_named(item):
                raise InputError(f"{item!r} is not a product, variant or SKU of the catalog")


def _without_nulls(value: Any) -> Any:
    """TOML has none. In a rule they stand only for the open end of a range."""
    match value:
        case [None, high]:
            return _without_nulls({"max": high})
        case [low, None]:
            return {"min": low}
        case [*values]:
            return [_without_nulls(part) for part in values]
        case dict():
            return {name: _without_nulls(part) for name, part in value.items() if part is not None}
    return value
