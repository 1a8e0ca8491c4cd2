"""Wrong, empty, long and odd input. Set NUMBA_BOUNDSCHECK=1 and a new NUMBA_CACHE_DIR to check the kernels' indices."""

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from floorwalker import InputError, RobustCache
from floorwalker.rose import ProductTypes, Speller
from floorwalker.rose.budget import MIN_BUDGET
from floorwalker.rose.characters import MAX_LENGTH
from floorwalker.text import normalise

# Pieces that normalising lengthens, shortens or changes again, of each width in UTF-8, and the line format's own.
PIECES = [
    *"aAb1 .+#'-\t\n\0\x01\x7fß°½ﷺ㍿ǆǿİ\u0301\u200b\u2028я中😀\U0010ffff",
    "&amp;",
    "&amp;amp;",
    "&#10;",
    "a ",
    "xii ",
]
RUNS = st.tuples(
    st.sampled_from(PIECES) | st.characters(codec="utf-8"), st.sampled_from([1, 1, 1, 2, 14, 63, 128, 255])
)
ODD = st.lists(RUNS.map(lambda run: run[0] * run[1]), max_size=5).map("".join)
LONGEST = ["ab" * 128, "a " * 127 + "ab", "😀" * 256, "a1" * 128, "я" * 256, "." * 256]


def storable(text):
    return 0 < len(normalise(text)) <= MAX_LENGTH


def variants(text):
    return [text, text[1:], text[:-1], text[::-1], f"x{text[1:-1]}x", text + "\ud800", text * 2]


@settings(max_examples=120)
@given(st.lists(ODD, max_size=5), st.booleans())
@example(LONGEST, False)
@example(LONGEST, True)
def test_odd_queries_are_found_again(texts, weighted):
    latest = {normalise(text): text for text in texts if storable(text)}
    cache = RobustCache.build(filter(storable, texts), product_types=texts if weighted else None)
    assert len(cache) == len(latest)
    assert [cache.lookup(text) for text in latest.values()] == [(text, None, 1.0) for text in latest.values()]
    asked = [variant for text in texts for variant in variants(text)]
    assert cache.lookup_many(asked) == list(map(cache.lookup, asked))
    for query in asked:
        for match in cache.top(query) + cache.neighbours(query):
            assert match.query in latest.values()
            assert 0 < match.similarity <= 1


@given(st.lists(ODD, max_size=5))
@example(LONGEST)
def test_the_speller_takes_odd_words(texts):
    speller = Speller.build(texts)
    for asked in (variant for text in texts for variant in variants(text)):
        assert all(word in texts and 0 < cost <= 3 for word, cost in speller.candidates(asked))


@given(st.lists(ODD, max_size=5, unique_by=normalise))
@example(LONGEST)
@example(["a &amp;amp; b", "a & b", "&amp;nbsp;", "red hat", "blue sock"])
def test_odd_queries_keep_their_own_types(texts):
    model = ProductTypes.fit(texts, map(str, range(len(texts))))
    for n, text in enumerate(texts):
        guess = model.predict(text)
        assert (guess and guess[:2]) == ((str(n), 1.0) if storable(text) else None)
        assert all(0 <= guess.confidence <= 1 for guess in map(model.predict, variants(text)) if guess)


@given(st.lists(st.text(st.characters(max_codepoint=127), max_size=4)))
@example(["a &lt; b", " a", "b ", "c  d", "E", "f\ng", "h\x1fi"])
def test_lines_that_skip_normalising_did_not_need_it(texts):
    quick, full = RobustCache.build(texts), RobustCache.build(texts, [None] * len(texts))
    assert bytes(quick.index.text) == bytes(full.index.text)


@pytest.mark.parametrize("asked", ["", " \t\n", "\u200b", "oak " * 65, "o" * 100_000, "ﷺ" * 15])
def test_empty_and_over_long_queries_miss(asked):
    cache = RobustCache.build(["oak", "?", "", "  ", ("oak " * 64).strip()])
    assert len(cache) == 3
    assert (cache.lookup(asked), cache.top(asked), cache.neighbours(asked)) == (None, [], [])


def test_a_typo_is_found_in_the_longest_query():
    query = "garden hose reel " * 15 + "x"
    assert len(query) == MAX_LENGTH
    assert RobustCache.build([query]).lookup(query.replace("reel x", "rele x")).query == query


def test_an_empty_cache_misses():
    cache = RobustCache.build([])
    assert (len(cache), cache.lookup("oak"), cache.top("oak"), cache.neighbours("oak")) == (0, None, [], [])


@pytest.mark.parametrize("column", [np.array, pl.Series, tuple, iter])
def test_columns_of_any_kind_will_do(column):
    cache = RobustCache.build(column(["Oak table", "elm chair"]), column([1, 2]), column([0, 2]))
    assert cache.lookup_many(column(["oak tabel", "elm chair"])) == [
        ("Oak table", 1, pytest.approx(0.93, abs=0.01)),
        ("elm chair", 2, 1),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("oak",), "list or another iterable"),
        ((None,), "list or another iterable"),
        ((["elm", None],), "strings, but one is None"),
        (([b"elm"], [1]), "strings, but one is b'elm'"),
        ((["elm\ud800"],), "valid Unicode"),
        ((["x" * 257],), "256 characters at most"),
        ((["ﷺ" * 15],), "256 characters at most"),
        ((["elm"], []), "one payload for each"),
        ((["elm"], [1, 2]), "one payload for each"),
        (([], [1]), "one payload for each"),
        ((["elm"], [object()]), "JSON values"),
        ((["elm"], [{(1, 2): 3}]), "JSON values"),
        ((["elm"], ["\ud800"]), "cannot be stored"),
        ((["elm"], ["中" * 1000]), "eighth of the budget"),
        ((["elm"], None, []), "too few frequencies"),
        ((["elm"], None, [1, 2]), "too many frequencies"),
        ((["elm"], None, ["often"]), "must be numbers"),
        ((["elm"], None, [10**400]), "must be numbers"),
        ((["elm"], None, [-1]), "not negative"),
        ((["elm"], None, [float("nan")]), "finite"),
    ],
)
def test_wrong_rows_are_refused_and_change_nothing(arguments, message):
    with pytest.raises(InputError, match=message):
        RobustCache.build(*arguments, budget=MIN_BUDGET)
    cache = RobustCache.build(["oak"], budget=MIN_BUDGET)
    with pytest.raises(InputError, match=message):
        cache.insert(*arguments)
    assert (len(cache), cache.lookup("elm")) == (1, None)


@pytest.mark.parametrize(
    "call",
    [
        lambda cache: cache.lookup(None),
        lambda cache: cache.lookup(b"oak"),
        lambda cache: cache.lookup_many("oak"),
        lambda cache: cache.lookup_many(["oak", 1]),
        lambda cache: cache.top("oak", limit=0),
        lambda cache: cache.neighbours("oak", limit=2.5),
        lambda cache: RobustCache.merge([]),
        lambda cache: RobustCache.merge([cache, "oak"]),
        lambda cache: RobustCache.build(["oak"], budget=100),
        lambda cache: RobustCache.build(["oak"], budget="1 GB"),
        lambda cache: RobustCache.build(["oak"], product_types="shoes"),
        lambda cache: RobustCache.build(["oak"], product_types=[3]),
        lambda cache: RobustCache.build(["oak"], product_types={"shoes": -1}),
        lambda cache: RobustCache.build(["oak"], product_types=map(str, range(999)), budget=MIN_BUDGET),
    ],
)
def test_wrong_arguments_are_refused(call):
    with pytest.raises(InputError):
        call(RobustCache.build(["oak"]))
