"""The catalog's reader, which works on columns, against a plain one that takes a text at a time."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from floorwalker.build import words as bulk
from floorwalker.build.columns import numbered, ranked, tidied
from floorwalker.build.fields import FIELDS, ProductTexts
from floorwalker.build.phrases import LONGEST_PHRASE, SHORT_TITLE, catalog_phrases, common_pairs
from floorwalker.build.products import PRODUCT
from floorwalker.build.reading import SPELT, length_factor, read_texts, saturate
from floorwalker.build.terms import JOINT, TAIL_WEIGHT
from floorwalker.data.settings import Settings
from floorwalker.search.index import CODE, CODE_TAIL, FORM, HEAD
from floorwalker.text import Role, fold, language_named, normalise

PIECES = [
    *["sun", "hat", "sunhat", "Lamps", "lamp", "for", "in", "en", "de", "l'huile", "x", "tv", "京都茶", "茶", "Café"],
    *["1", "12", "1/2", "2.5", ".5", "1,000", "½", "cu.", "sq", "ft.", "oz", '"', "-", ",", "(", "#", "&amp;amp;"],
]
texts = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", " ", "", "  ", " - "])), max_size=9).map(
    lambda pieces: "".join(map("".join, pieces))
)
languages = st.sampled_from(["english", "french", "finnish"]).map(language_named)


def main_part(words):
    return next((n for n, word in enumerate(words) if n and word.role is Role.PREPOSITION), len(words))


def pairs(words, language):
    last_number = None
    for place, (left, right) in enumerate(pairwise(words)):
        if left.role is Role.NUMBER:
            last_number = place
        elif left.role is not Role.UNIT and left.text != "x":
            last_number = None
        if right.role is Role.NUMBER and last_number is not None:
            yield last_number, place + 1, f"{words[last_number].term}_{right.term}"
        elif not {left.role, right.role} & {Role.GRAM, Role.BREAK}:
            yield place, place + 1, language.join(left, right)


def heads(words, language):
    phrases = [[]]
    for place, word in enumerate(words[: main_part(words)]):
        if word.role is Role.BREAK:
            phrases.append([])
        elif word.role is Role.WORD and len(word.text) > 2:
            phrases[-1].append(place)
    return [places[0 if language.head_first else -1] for places in phrases if places]


def weigh(words, field, language):
    main = main_part(words) if field.has_heads else len(words)
    weights = {word.term: TAIL_WEIGHT for word in words[main:]} | {word.term: 1.0 for word in words[:main]}
    for left, _, term in pairs(words, language) if field.has_phrases else ():
        weights.setdefault(term, 1.0 if left < main else TAIL_WEIGHT)
    if field.has_heads:
        weights |= {FORM + word.form: weights[word.term] for word in words if word.role is Role.WORD}
        weights |= {HEAD + words[place].term: 1.0 for place in heads(words, language)}
    weights |= {letter: 1.0 for word in words if word.role is Role.GRAM for letter in word.text}
    return {term: weight for term, weight in weights.items() if term}


def title_phrases(title, language):
    words = language.words(title)
    if len(words) <= SHORT_TITLE:
        yield normalise(title)
    for head in heads(words, language):
        for length in range(1, LONGEST_PHRASE + 1):
            run = words[head : head + length] if language.head_first else words[: head + 1][-length:]
            if all(word.role is Role.WORD for word in run):
                yield " ".join(word.text for word in run)


@settings(max_examples=150)
@given(st.lists(texts, max_size=8), languages)
@example(["12 - 3", "1 1/2 cu. ft. - x", "2 in. x 4 in.", "5  - - a", " ", ""], language_named("english"))
def test_columns_hold_the_words_keys_and_pairs_of_each_text(given_texts, language):
    column = pl.Series(given_texts, dtype=pl.String)
    read = bulk.Words(column, language)
    expected = [language.words(text) for text in given_texts]
    assert [[read.vocabulary[n] for n in read.numbers[a:b]] for a, b in pairwise(read.starts)] == expected
    assert bulk.keys_of(column, language).to_list() == [language.key(text) for text in given_texts]
    assert all(list(language.pairs(words)) == list(pairs(words, language)) for words in expected)


def texts_of(variants, language):
    blanks = (pl.lit(None, pl.String).alias(name) for name in [*FIELDS, "sku"] if name not in variants.columns)
    return ProductTexts(variants.with_columns(blanks), Settings(language=language))


cells = st.lists(texts, min_size=1, max_size=2).map(JOINT.join)
products = st.fixed_dictionaries({"title": cells, "tags": cells, "description": cells, "hidden": st.booleans()})


@given(st.lists(products, min_size=1, max_size=4), st.sampled_from(["english", "french"]), st.sampled_from([40, 999]))
def test_the_index_is_that_of_the_plain_reader(rows, name, batch_bytes):
    rows, language = [*rows, rows[0]], language_named(name)
    frequencies, spellings = defaultdict(float), Counter()
    for column in "title", "tags", "description":
        field = FIELDS[column]
        read = [[language.words(text) for text in row[column].split(JOINT)] for row in rows]
        lengths = np.array([np.mean([len(words) for words in variants]) for variants in read])
        for product in np.flatnonzero(lengths):
            weights = dict(item for words in read[product] for item in weigh(words, field, language).items())
            factor = length_factor(lengths[product], lengths[lengths > 0].mean(), field.b)
            for term, weight in weights.items():
                frequencies[term, product] += weight * field.weight / factor
            if not rows[product]["hidden"]:
                spellings.update({word.text for words in read[product] for word in words if word.role in SPELT})

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bulk, "BATCH_BYTES", batch_bytes)
        reading = read_texts(texts_of(pl.DataFrame(rows).with_row_index(PRODUCT), name), {})
    terms = reading.terms.to_list()
    found = {(terms[term], product): value for (term, product), value in reading.frequencies.todok().items()}
    assert found == pytest.approx({key: saturate(value) for key, value in frequencies.items()}, rel=1e-5)
    assert terms == sorted({term for term, _ in frequencies})
    assert reading.frequencies.has_sorted_indices
    assert reading.spellings == spellings


def test_common_pairs_are_neighbouring_plain_words_of_several_visible_titles():
    titles = ["Sun-Hat, red 2 pack", "Big  sun hat, red 2 pack", "Red big", "Sun cap", "Secret sun cap"]
    frame = pl.DataFrame({"title": titles, "hidden": [title.startswith("Secret") for title in titles]})
    assert common_pairs(frame).rows() == [("sun hat", 2)]
    assert common_pairs(frame.clear()).is_empty()


def test_a_sku_is_found_whole_and_by_its_tails_with_a_number_but_not_by_its_parts():
    skus = pl.DataFrame({"sku": ["VAL.0310-25B", f"IP1213-blue{JOINT}-x1", ""], "hidden": False})
    reading = read_texts(texts_of(skus.with_row_index(PRODUCT), "english"), {})
    found = [set(reading.terms.filter(column > 0)) for column in reading.frequencies.T.toarray()]
    assert found == [
        {CODE + "val031025b", CODE_TAIL + "031025b"},
        {CODE + "ip1213blue", CODE_TAIL + "1213blue", CODE + "x1"},
        set(),
    ]


variants = st.tuples(st.integers(0, 3), texts | st.just("sun hat"), st.booleans(), st.sampled_from([None, "A > Cap"]))


@given(st.lists(variants, min_size=1, max_size=6), st.sampled_from(["english", "french"]), st.sampled_from([20, 999]))
@example([(0, "sun hat", False, None), (0, "lamp", False, None), (1, "sun hat", False, "A > Cap")], "english", 20)
def test_the_phrases_are_those_of_each_products_first_visible_variant(rows, name, batch_bytes):
    schema = {PRODUCT: pl.Int32, "title": pl.String, "hidden": pl.Boolean, "category": pl.String}
    frame, expected = pl.DataFrame(rows, schema, orient="row").sort(PRODUCT, maintain_order=True), Counter()
    for _, title, _, category in frame.filter(hidden=False).unique(PRODUCT, keep="first").rows():
        phrases = [*set(title_phrases(title, language_named(name))), category and "cap"]
        expected.update((phrase, category and "Cap") for phrase in phrases if phrase and len(phrase.encode()) <= 100)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bulk, "BATCH_BYTES", batch_bytes)
        found = catalog_phrases(texts_of(frame, name))
    assert {(phrase, kind): count for phrase, kind, count, _ in found.rows()} == expected


@given(st.lists(st.none() | texts, max_size=12))
def test_texts_are_numbered_as_they_come_and_ranked_in_order(given_texts):
    column = pl.Series(given_texts, dtype=pl.String)
    distinct, in_order = list(dict.fromkeys(given_texts)), sorted(set(given_texts) - {None})
    assert [part.to_list() for part in map(pl.Series, numbered(column))] == [
        distinct,
        [*map(distinct.index, given_texts)],
    ]
    ranks = [-1 if text is None else in_order.index(text) for text in given_texts]
    assert [part.to_list() for part in map(pl.Series, ranked(column))] == [in_order, ranks]


@given(st.lists(texts | st.text("Aa &;#3\t\n\x1fß"), max_size=6), st.sampled_from([fold, normalise]))
def test_the_texts_that_skip_python_come_out_the_same(given_texts, tidy):
    assert tidied(pl.Series(given_texts, dtype=pl.String), tidy).to_list() == list(map(tidy, given_texts))


@pytest.mark.parametrize(
    ("name", "title", "head"),
    [
        ("english", "Brass Desk Lamp with Linen Shade", "lamp"),
        ("english", "Built-in Oven", "oven"),
        ("french", "Lampe de bureau en laiton", "lampe"),
        ("german", "Rote Tasche für Laptops", "tasche"),
    ],
)
def test_the_head_noun_names_the_product(name, title, head):
    read = bulk.Words(pl.Series([title]), language_named(name))
    assert [read.vocabulary[number].text for number in read.numbers[read.syntax.is_head]] == [head]
