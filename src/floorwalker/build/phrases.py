"""The catalog's phrases, which lead to products.

They fill the ROSE cache, teach it product types, and with shoppers' good queries are what `suggest` offers.
"""

import numpy as np
import polars as pl
from scipy import sparse

from floorwalker.build.columns import numbered, starts_after, strings_of, tidied
from floorwalker.build.fields import ProductTexts
from floorwalker.build.products import PRODUCT, product_types
from floorwalker.build.words import Words, batches, keys_of
from floorwalker.data.arrays import Ragged
from floorwalker.data.settings import Settings
from floorwalker.rose import RobustCache
from floorwalker.search.index import TextIndex
from floorwalker.search.query import Query
from floorwalker.search.snapshot import Suggestions
from floorwalker.text import Role, fold, normalise

LONGEST_PHRASE = 3  # words of a title, ending at its head noun
SHORT_TITLE = 6  # words; such a title is a phrase as it stands
MAX_PHRASES = 300_000
MIDDLE_WEIGHT = 0.25  # of a suggestion whose typed part is not its beginning


def catalog_phrases(texts: ProductTexts) -> pl.DataFrame:
    """(`phrase`, `type`, `products`, `key`), for the commonest phrases of visible products."""
    visible = texts.variants.filter(~pl.col("hidden")).filter(pl.col(PRODUCT).is_first_distinct())
    types, type_of = numbered(product_types(visible["category"]))
    read = [words for words, _ in texts.titles.batches]
    uses = _uses(pl.concat(words.texts for words in read), visible["title"], type_of, len(types))
    found, start = [], 0
    for words in read:
        phrases, has = _title_phrases(words)
        counts = (has @ uses[start : (start := start + len(words.texts))]).tocoo()
        columns = {"phrase": phrases.gather(counts.row), "type": types.gather(counts.col), "products": counts.data}
        found.append(pl.DataFrame(columns))
    lines = visible.select("brand", type=types.gather(type_of)).group_by("brand", "type").len("products")
    for name in pl.col("brand"), pl.col("type"), pl.col("brand") + " " + pl.col("type"):
        named = lines.select(name.alias("phrase"), "type", "products").drop_nulls("phrase")
        found.append(named.with_columns(tidied(named["phrase"], normalise)))
    counted = (
        pl.concat(found).filter(pl.col("phrase").str.len_bytes().is_between(1, 100)).group_by("phrase", "type").sum()
    )
    kept = counted.sort("products", "phrase", "type", descending=[True, False, False]).head(MAX_PHRASES)
    return kept.with_columns(key=keys_of(kept["phrase"], texts.language))


def common_pairs(variants: pl.DataFrame) -> pl.DataFrame:
    """(`phrase`, `products`), for the pairs of words that several visible titles have."""
    titles = variants.filter(~pl.col("hidden"))["title"].unique()
    pairs = pl.concat(map(_word_pairs, batches(titles))).group_by("phrase").sum()
    return pairs.filter(pl.col("products") > 1).sort("products", "phrase", descending=True).head(MAX_PHRASES)


def catalog_cache(pairs: pl.DataFrame, phrases: pl.DataFrame) -> RobustCache:
    known = pl.concat([pairs, phrases.group_by("phrase").agg(pl.sum("products")).sort("phrase")])
    return RobustCache.build(known["phrase"].to_list(), frequencies=known["products"].to_list())


def _word_pairs(titles: pl.Series) -> pl.DataFrame:
    """(`phrase`, `products`): how often each two words of plain letters stand side by side."""
    # The pattern is slow, so it reads only the distinct runs between spaces.
    runs, picks = numbered((tidied(titles, fold) + " .").str.split(" ").explode())
    tokens = runs.str.extract_all(r"[\p{L}\p{M}']+|[^\s-]")
    words, numbers = numbered(tokens.explode(empty_as_null=False))
    numbers = Ragged(starts_after(tokens.list.len().to_numpy()), numbers).take(picks).values
    is_plain = words.str.contains(r"^\p{L}{2,30}$").to_numpy()[numbers]
    places = np.flatnonzero(is_plain[:-1] & is_plain[1:])
    codes, counts = np.unique(numbers[places] * np.int64(len(words)) + numbers[places + 1], return_counts=True)
    left, right = map(words.gather, np.divmod(codes, len(words)))
    return pl.DataFrame({"phrase": left + " " + right, "products": counts.astype(np.uint32)})


def _uses(read: pl.Series, titles: pl.Series, types: np.ndarray, n_types: int) -> sparse.csr_array:
    """Of shape (titles `read`, types): how many of the products with these `titles` and `types` have each."""
    distinct, numbers = numbered(pl.concat([titles, read]))
    own, rows = np.split(numbers, [len(titles)])
    uses = sparse.csr_array((np.ones(len(own), np.uint32), (own, types)), (len(distinct), n_types))
    # A title is read again for each other set of variants that has it, and must count once.
    return sparse.diags_array(pl.Series(rows).is_first_distinct().to_numpy(), dtype=np.uint32) @ uses[rows]


def _title_phrases(words: Words) -> tuple[pl.Series, sparse.csr_array]:
    """The distinct phrases, and which titles have each: a matrix of shape (phrases, titles)."""
    titles, step = words.texts, 1 if words.language.head_first else -1
    short = np.flatnonzero(np.diff(words.starts) <= SHORT_TITLE)
    found, owners = [tidied(titles.gather(short), normalise)], [short]
    # A place before the first word, or after the last, reads what is appended here.
    text_of = np.append(np.where(words.traits["role"] == Role.WORD, words.text_of, -1), -1)
    heads, spellings = np.flatnonzero(words.syntax.is_head), words.column("text")
    for length in range(1, LONGEST_PHRASE + 1):
        heads = heads[text_of[heads + step * (length - 1)] == text_of[heads]]
        columns = [spellings.gather(words.numbers[heads + step * away]) for away in range(length)[::step]]
        found.append(pl.select(pl.concat_str(columns, separator=" ")).to_series())
        owners.append(words.text_of[heads])
    phrases, numbers = numbered(pl.concat(found))
    cells = numbers, np.concatenate(owners)
    return phrases, sparse.csr_array((np.ones(len(numbers), np.bool_), cells), (len(phrases), len(titles)))


def build_suggestions(
    phrases: pl.DataFrame, queries: pl.DataFrame, index: TextIndex, settings: Settings
) -> Suggestions:
    """Only catalog phrases, and good queries made of the catalog's words, so no shopper can plant a message."""
    language = index.language
    in_catalog = [Query(index, text).is_in_catalog() for text in queries["phrase"]]
    queries = queries.filter(pl.Series(in_catalog, dtype=pl.Boolean))
    offered = (
        pl.concat([
            phrases.group_by("phrase").agg(pl.first("key"), weight=pl.sum("products").sqrt()),
            queries.select("phrase", key=keys_of(queries["phrase"], language), weight=pl.col("shoppers") * 2.0),
        ])
        .group_by("phrase")
        .agg(pl.first("key"), pl.sum("weight"))
        .sort("weight", "phrase", descending=[True, False])
        .filter(pl.col("key").is_first_distinct())
    )  # fmt: skip
    if blocked := [f" {key} " for key in map(language.key, settings.blocklist) if key]:
        offered = offered.filter(~(" " + pl.col("key") + " ").str.contains_any(blocked))
    rows = offered.select("weight", ending="phrase").with_row_index("number")
    found, rows = [rows], rows.with_columns(pl.col("weight") * MIDDLE_WEIGHT)
    rest = pl.col("ending").str.splitn(" ", 2).struct[1].alias("ending")
    while (rows := rows.with_columns(rest).drop_nulls()).height:
        found.append(rows)
    endings = pl.concat(found).sort("ending", "number")
    numbers, weights = endings["number"].to_numpy().astype(np.int32), endings["weight"].to_numpy().astype(np.float32)
    return Suggestions(strings_of(offered["phrase"]), strings_of(endings["ending"]), numbers, weights)
