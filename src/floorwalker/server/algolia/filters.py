"""Algolia's four ways to filter, as our filter dictionaries. What cannot be read is refused, never ignored."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import msgspec
from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from floorwalker.data.errors import InputError

Condition = dict[str, Any]
Groups = str | list[Any]  # all must hold, and any of an inner list

MAX_LENGTH = 20_000  # characters in the `filters` string
ALIASES = {"objectID": "id", "_tags": "tags"}
_BOUNDS = {"<": "below", "<=": "max", ">=": "min", ">": "above"}
_LEVEL = re.compile(r".+\.(?:lvl|level)(\d\d?)")
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NUMERIC = re.compile(rf"([^<>=!:]+)(?:(<=|>=|!=|[<>=]) *({_NUMBER})|: *({_NUMBER}) +TO +({_NUMBER})) *")
_SCORE = re.compile(r"<score=\d+>$")

# As in Algolia, a value ends at a space unless it is quoted. A keyword is one only as a whole word.
_GRAMMAR = r"""
    ?start: all_of | any_of | term
    all_of: term ("AND" term)+
    any_of: term ("OR" term)+
    ?term: "NOT" term -> negated
        | "(" start ")"
        | text COMPARISON text -> compared
        | text ":" text "TO" text -> between
        | text ":" text _SCORE? -> facet
        | text -> tag
    text: WORD | QUOTED
    WORD: /[^\s()<>=!:"'][^\s()<>=!:"]*/
    QUOTED: /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/s
    COMPARISON: /<=|>=|!=|[<>=]/
    _SCORE.2: /<score=\d+>/
    %ignore /\s+/
"""


def facet_named(attribute: str) -> str:
    """Storefronts name their category tree as they like: `categories.lvl1` is our `category.lvl1`."""
    return f"category.lvl{level[1]}" if (level := _LEVEL.fullmatch(attribute)) else ALIASES.get(attribute, attribute)


def has_value(attribute: str, value: str) -> Condition:
    if level := _LEVEL.fullmatch(attribute):
        return {"category": {"in": [value] if value.count(" > ") == int(level[1]) else []}}
    return {ALIASES.get(attribute, attribute): {"in": [value]}}


def all_of(conditions: list[Condition]) -> Condition:
    """Excluded values of one column become one condition, so that a long list of them stays within the limits."""
    conditions = [condition for condition in conditions if condition]
    excluded = [condition["not"] for condition in conditions if "not" in condition]
    if len(excluded) > 1:
        conditions = [*(condition for condition in conditions if "not" not in condition), {"not": any_of(excluded)}]
    return conditions[0] if len(conditions) == 1 else {"and": conditions} if conditions else {}


def any_of(conditions: list[Condition]) -> Condition:
    """Likewise for the values that a column may have. Algolia takes an empty group for no condition."""
    listed: dict[str, list[str]] = {}
    others = []
    for condition in conditions:
        match list(condition.items()):
            case [(column, {"in": list(values)})]:
                listed.setdefault(column, []).extend(values)
            case _:
                others.append(condition)
    parts = [*({column: {"in": values}} for column, values in listed.items()), *others]
    return parts[0] if len(parts) == 1 else {"or": parts} if parts else {}


def facet_filters(groups: Groups) -> Condition:
    def read(text: str) -> Condition:
        attribute, colon, value = text.partition(":")
        if not colon:
            raise InputError(f"facetFilters: expected attribute:value, not {text!r:.80}")
        return _signed(attribute.strip(), _SCORE.sub("", value))

    return _grouped("facetFilters", groups, read)


def numeric_filters(groups: Groups) -> Condition:
    def read(text: str) -> Condition:
        if not (found := _NUMERIC.fullmatch(text)):
            raise InputError(f"numericFilters: expected the like of price>=5 or price:5 TO 50, not {text!r:.80}")
        attribute, comparison, number, low, high = found.groups()
        return _compared(attribute.strip(), comparison, number) if comparison else _between(attribute, low, high)

    return _grouped("numericFilters", _split(groups), read)


def tag_filters(groups: Groups) -> Condition:
    return _grouped("tagFilters", _split(groups), lambda tag: _signed("_tags", tag.strip()))


@lru_cache(64)  # each request of a multi-query repeats it
def filter_string(text: str) -> Condition:
    if len(text) > MAX_LENGTH:
        raise InputError(f"filters: longer than {MAX_LENGTH:,} characters")
    try:
        return _parser().parse(text) if text.strip() else {}  # type: ignore[return-value]
    except UnexpectedInput as error:
        rest = text[error.pos_in_stream :] if getattr(error, "token", "?") else ""
        raise InputError(
            f"filters: unexpected {repr(rest[:40]) if rest else 'end'}. Quote values that have spaces or signs, "
            "and use brackets where AND meets OR"
        ) from None


def _grouped(name: str, groups: Groups, read: Callable[[str], Condition]) -> Condition:
    if not groups:
        return {}
    try:
        if isinstance(groups, str):
            groups = msgspec.json.decode(groups) if groups.startswith("[") else [groups]
        listed = msgspec.convert(groups, list[str | list[str]])
    except msgspec.DecodeError:
        raise InputError(f"{name}: expected a list of texts and of lists of texts") from None
    return all_of([read(group) if isinstance(group, str) else any_of(list(map(read, group))) for group in listed])


def _split(groups: Groups) -> Groups:
    """The older spelling, which InstantSearch still uses for tags: `a,(b,c)` is `["a", ["b", "c"]]`."""
    if not groups or not isinstance(groups, str) or groups.startswith("["):
        return groups
    parts = re.findall(r"\s*\(([^()]+)\)\s*(?:,|$)|([^,]+)", groups)
    return [bracketed.split(",") if bracketed else single for bracketed, single in parts]


def _signed(attribute: str, value: str) -> Condition:
    negated = value.startswith("-")
    value = value[negated:]
    condition = has_value(attribute, value[1:] if value.startswith("\\-") else value)
    return {"not": condition} if negated else condition


def _compared(attribute: str, comparison: str, text: str) -> Condition:
    number = _number(attribute, text)
    if comparison == "!=":  # an empty cell is neither equal nor unequal
        return {"or": [{attribute: {"below": number}}, {attribute: {"above": number}}]}
    return {attribute: {"min": number, "max": number} if comparison == "=" else {_BOUNDS[comparison]: number}}


def _between(attribute: str, low: str, high: str) -> Condition:
    return {attribute: {"min": _number(attribute, low), "max": _number(attribute, high)}}


def _number(attribute: str, text: str) -> float:
    if not re.fullmatch(_NUMBER, text):
        raise InputError(f"filters: {attribute!r:.60} is compared with {text!r:.60}, which is not a number")
    return float(text)


@v_args(inline=True)
class _Conditions(Transformer):
    compared, between, facet = staticmethod(_compared), staticmethod(_between), staticmethod(has_value)

    def all_of(self, *terms: Condition) -> Condition:
        return all_of(list(terms))

    def any_of(self, *terms: Condition) -> Condition:
        return any_of(list(terms))

    def negated(self, term: Condition) -> Condition:
        return {"not": term}

    def tag(self, value: str) -> Condition:
        return has_value("_tags", value)

    def text(self, token: Token) -> str:
        return re.sub(r"\\(.)", r"\1", token[1:-1], flags=re.DOTALL) if token.type == "QUOTED" else str(token)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Conditions())
