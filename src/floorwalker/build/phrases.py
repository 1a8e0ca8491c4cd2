"""The catalog's phrases, which lead to products.

They fill the ROSE cache, teach it product types, and with shoppers' good queries are what `suggest` offers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from floorwalker.build.products import PRODUCT, product_types
from floorwalker.data.ids import Strings
from floorwalker.data.settings import Settings
from floorwalker.rose import RobustCache
from floorwalker.search.index import TextIndex
from floorwalker.search.query import Query
from floorwalker.search.snapshot import Suggestions
from floorwalker.text import Language, Role, fold, normalise

LONGEST_PHRASE = 3  # words of a title, ending at its head noun
SHORT_TITLE = 6  # words; such a title is a phrase as it stands
MAX_PHRASES = 300_000
MIDDLE_WEIGHT = 0.25  # of a suggestion whose typed part is not its beginning


def catalog_phrases(variants: pl.DataFrame, language: Language) -> pl.DataFrame:
    """(`phrase`, `type`, `products`), for the commonest phrases of visible products."""
    visible = variants.filter(~pl.col("hidden")).unique(PRODUCT, keep="first", maintain_order=True)
    visible = visible.select("title", "brand", type=product_types(visible["category"]))
    titles = visible["title"].unique()
    of_titles = pl.DataFrame(
        {"title": titles, "phrase": [list(set(_title_phrases(title, language))) for title in titles]},
        schema={"title": pl.String, "phrase": pl.List(pl.String)},
    )
    named = pl.concat(
        visible.select(phrase=phrase, type="type")
        for phrase in (pl.col("brand"), pl.col("type"), pl.col("brand") + " " + pl.col("type"))
    ).drop_nulls("phrase")
    phrases = pl.concat([
        visible.join(of_titles, on="title").select("phrase", "type").explode("phrase").drop_nulls("phrase"),
        named.with_columns(mapped(named["phrase"], normalise)),
    ])  # fmt: skip
    counted = (
        phrases.filter(pl.col("phrase").str.len_bytes().is_between(1, 100)).group_by("phrase", "type").len("products")
    )
    return counted.sort("products", "phrase", "type", descending=[True, False, False]).head(MAX_PHRASES)


def catalog_cache(variants: pl.DataFrame, phrases: pl.DataFrame) -> RobustCache:
    """The catalog's phrases, and the pairs of words that several titles have."""
    titles = variants.filter(~pl.col("hidden"))["title"].unique()
    tokens = (mapped(titles, fold) + ".").str.extract_all(r"[\p{L}\p{M}']+|[^\s-]").to_frame("word").explode("word")
    pairs = tokens.select(phrase=pl.format("{} {}", "word", pl.col("word").shift(-1))).drop_nulls()
    pairs = pairs.filter(pl.col("phrase").str.contains(r"^\p{L}{2,30} \p{L}{2,30}$")).group_by("phrase").len("products")
    pairs = pairs.filter(pl.col("products") > 1).sort("products", "phrase", descending=True).head(MAX_PHRASES)
    known = pl.concat([pairs, phrases.group_by("phrase").agg(pl.sum("products")).sort("phrase")])
    return RobustCache.build(known["phrase"], frequencies=known["products"])


def mapped(texts: pl.Series, function: Callable[[str], str]) -> pl.Series:
    """The function of each text, called once for each distinct one."""
    distinct = texts.unique()
    return texts.replace(distinct, pl.Series([function(text) for text in distinct], dtype=pl.String))


def _title_phrases(title: str, language: Language) -> Iterator[str]:
    words = language.words(title)
    if len(words) <= SHORT_TITLE:
        yield normalise(title)
    for head in language.heads(words):
        step = 1 if language.head_first else -1
        phrase: list[str] = []
        for place in range(head, head + step * LONGEST_PHRASE, step):
            if not 0 <= place < len(words) or words[place].role is not Role.WORD:
                break
            phrase.append(words[place].text)
            yield " ".join(phrase[::step])


def build_suggestions(
    phrases: pl.DataFrame, queries: pl.DataFrame, index: TextIndex, settings: Settings
) -> Suggestions:
    """Only catalog phrases, and good queries made of the catalog's words, so no shopper can plant a message."""
    language = index.language
    in_catalog = [Query(index, text).is_in_catalog() for text in queries["phrase"]]
    offered = (
        pl.concat([
            phrases.group_by("phrase").agg(weight=pl.sum("products").sqrt()),
            queries.filter(pl.Series(in_catalog, dtype=pl.Boolean)).select("phrase", weight=pl.col("shoppers") * 2.0),
        ])
        .group_by("phrase")
        .agg(pl.sum("weight"))
        .sort("weight", "phrase", descending=[True, False])
    )  # fmt: skip
    offered = offered.with_columns(key=mapped(offered["phrase"], language.key)).unique(
        "key", keep="first", maintain_order=True
    )
    if blocked := [f" {key} " for key in map(language.key, settings.blocklist) if key]:
        offered = offered.filter(~(" " + pl.col("key") + " ").str.contains_any(blocked))
    words = pl.col("phrase").str.split(" ")
    endings = (
        offered.with_row_index("number")
        .with_columns(skipped=pl.int_ranges(words.list.len()))
        .explode("skipped")
        .drop_nulls("skipped")
        .select(
            "number",
            ending=words.list.slice("skipped").list.join(" "),
            weight=pl.col("weight") * pl.when(pl.col("skipped") > 0).then(MIDDLE_WEIGHT).otherwise(1.0),
        )
        .sort("ending", "number")
    )
    numbers, weights = (
        endings["number"].to_numpy().astype(np.int32),
        endings["weight"].to_numpy().astype(np.float32),
    )
    return Suggestions(Strings.of(offered["phrase"]), Strings.of(endings["ending"]), numbers, weights)
