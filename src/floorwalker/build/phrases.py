"""The phrases that lead to products: the catalog's own, and shoppers' queries that perform well.

They fill the ROSE cache, teach it product types, and are what `suggest` offers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from floorwalker.build.products import PRODUCT, product_types
from floorwalker.data.activity import Activity
from floorwalker.data.ids import Strings
from floorwalker.data.settings import Settings
from floorwalker.rose import RobustCache
from floorwalker.search.index import TextIndex
from floorwalker.search.query import Query
from floorwalker.search.snapshot import Suggestions
from floorwalker.search.spelling import correct
from floorwalker.text import Language, Role, fold, normalise

LONGEST_PHRASE = 3  # words of a title, ending at its head noun
SHORT_TITLE = 6  # words; such a title is a phrase as it stands
MAX_PHRASES = 300_000
LEAST_SHOPPERS = 3  # so that no one shopper's query is shown to others, or steers them
LEAST_SUCCESS = 0.1  # share of a query's searches in which something was chosen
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


def good_queries(activity: Activity, index: TextIndex, cache: RobustCache) -> pl.DataFrame:
    """(`phrase`, `shoppers`): the queries with which several shoppers found something, less misspellings."""
    searches = activity.searches.with_columns(phrase=mapped(activity.searches["query"], normalise))
    chosen = activity.outcomes.filter(pl.col("strength") > 0).join(searches, on="search")
    performance = (
        chosen.group_by("phrase")
        .agg(
            shoppers=pl.n_unique("chooser"),
            successes=pl.n_unique("search"),
            product=pl.col("product").mode().min(),
        )
        .join(searches.group_by("phrase").len("searches"), on="phrase")
        .filter(pl.col("shoppers") >= LEAST_SHOPPERS, pl.col("successes") >= LEAST_SUCCESS * pl.col("searches"))
        .filter(pl.col("phrase").str.len_bytes().is_between(1, 200))
        .sort("phrase")
    )
    is_sound = [
        not _is_misspelt(Query(index, text), product, cache)
        for text, product in performance.select("phrase", "product").rows()
    ]
    return performance.filter(pl.Series(is_sound, dtype=pl.Boolean)).select("phrase", "shoppers")


def _is_misspelt(typed: Query, favourite: int, cache: RobustCache) -> bool:
    """Common typos perform well too. A query is one if correcting it brings it nearer to what shoppers chose."""

    def words_met(query: Query) -> float:
        return query.scored.words[query.scored.products == favourite].sum() / max(1, query.n_words)

    return not typed.is_in_catalog() and words_met(correct(typed, cache)) > words_met(typed)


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
