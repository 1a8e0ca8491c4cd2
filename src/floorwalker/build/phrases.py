"""The catalog's phrases, which lead to products.

They fill the ROSE cache, teach it product types, and with shoppers' good queries are what `suggest` offers.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from floorwalker.build.products import PRODUCT, product_types, strings_of
from floorwalker.build.words import Words, batches, keys_of, mapped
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
    titles = batches(visible["title"].unique())
    of_titles = pl.concat(_title_phrases(batch, language) for batch in titles)
    named = pl.concat(
        visible.select(phrase=phrase, type="type")
        for phrase in (pl.col("brand"), pl.col("type"), pl.col("brand") + " " + pl.col("type"))
    ).drop_nulls("phrase")
    phrases = pl.concat([
        visible.join(of_titles, on="title").select("phrase", "type"),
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


def _title_phrases(titles: pl.Series, language: Language) -> pl.DataFrame:
    """Distinct rows of (`title`, `phrase`)."""
    words, step = Words(titles, language), 1 if language.head_first else -1
    short = np.flatnonzero(np.diff(words.starts) <= SHORT_TITLE)
    found = [pl.DataFrame({"text": short.astype(np.int32), "phrase": mapped(titles.gather(short), normalise)})]
    # A place before the first word, or after the last, reads what is appended here.
    text_of = np.append(np.where(words.traits["role"] == Role.WORD, words.text_of, -1), -1)
    heads, spellings = np.flatnonzero(words.syntax.is_head), words.column("text")
    for length in range(1, LONGEST_PHRASE + 1):
        heads = heads[text_of[heads + step * (length - 1)] == text_of[heads]]
        columns = [spellings.gather(words.numbers[heads + step * away]) for away in range(length)[::step]]
        found.append(pl.select(text=pl.Series(words.text_of[heads]), phrase=pl.concat_str(columns, separator=" ")))
    phrases = pl.concat(found).unique()
    return phrases.select("phrase", title=titles.gather(phrases["text"]))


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
    offered = offered.with_columns(key=keys_of(offered["phrase"], language)).unique(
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
    return Suggestions(strings_of(offered["phrase"]), strings_of(endings["ending"]), numbers, weights)
