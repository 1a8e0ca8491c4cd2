"""The cache misses rather than change what a shopper asked for."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rose.planted import phrases

from floorwalker import RobustCache

# A large cache knows its words better, and allows more edits in the others.
both_sizes = pytest.mark.parametrize("others", [(), phrases(3000)], ids=["small", "large"])


@both_sizes
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("nike shoos", "nike shoes"),
        ("nkie shoes", "nike shoes"),
        ("nikeshoes", "nike shoes"),
        ("dish washer", "dishwasher"),
        ("cordles dril", "cordless drill"),
        ("siccsors", "scissors"),
        ("ipohne 12 case", "iphone 12 case"),
        ("iphone12", "iphone 12"),
        ("mens jaket", "men's jacket"),
        ("tshirt", "t-shirt"),
        ("black+decker saw", "black decker saw"),
        ("#8 wood screw", "8 wood screws"),
        ("кроссовки найк", "кросовки найк"),
    ],
)
def test_slips_are_put_right(others, typed, meant):
    assert RobustCache.build([*others, meant]).lookup(typed).query == meant


@both_sizes
@pytest.mark.parametrize(
    "pair",
    [
        ("iphone 13", "iphone 12"),
        ("iphone 12 case", "iphone 21 case"),
        ("iphone 12 case", "iphone case"),
        ("1/2 inch copper pipe", "12 inch copper pipe"),
        ("1.5 inch copper pipe", "15 inch copper pipe"),
        (".5 inch copper pipe", "5 inch copper pipe"),
        ("2x4 pine lumber", "4x2 pine lumber"),
        ("ايفون ١٣ برو", "ايفون ١٢ برو"),
        ("galaxy s8+ case", "galaxy s8 case"),
        ("c# cookbook", "c++ cookbook"),
        ("iphone 6s case", "iphone 6 case"),
        ("iphone xs case", "iphone xr case"),
        ("16gb memory card", "16tb memory card"),
        ("500 ml bottle", "500 l bottle"),
        ("usb c cable", "usb a cable"),
        ("usb c cable", "usb cable"),
        ("vitamin d tablets", "vitamin tablets"),
        ("aa batteries", "aaa batteries"),
        ("linen shirt xl", "linen shirt xxl"),
        ("final fantasy xii", "final fantasy xiii"),
        ("苹果手机壳男士真皮保护套", "苹果手机壳女士真皮保护套"),
        ("nike shoes", "adidas shoes"),
        ("dishwasher", "dishwasher pods"),
    ],
    ids=" / ".join,
)
def test_another_product_is_never_a_slip(others, pair):
    for typed, cached in pair, pair[::-1]:
        cache = RobustCache.build([*others, cached])
        assert cache.lookup(typed) is None
        assert cache.top(typed) == []


NUMBERED = RobustCache.build(f"steel bolt {a}{mark}{b} long" for a in range(9) for b in range(9) for mark in " /.")


@settings(max_examples=200)
@given(st.text("0123456789 ./-", max_size=4), st.sampled_from(["steel bolt", "stel bolt", "steel blot"]))
def test_numbers_never_change(number, words):
    for match in NUMBERED.top(f"{words} {number} long"):
        assert re.findall(r"\d+", match.query) == re.findall(r"\d+", number)
    assert NUMBERED.lookup(f"{words} 3/4 long").query == "steel bolt 3/4 long"


@both_sizes
def test_a_word_that_the_cache_knows_in_this_context_is_kept(others):
    without = [*others, "white wall paint", "white wall clock"]
    assert RobustCache.build(without).lookup("white wall clack").query == "white wall clock"
    assert RobustCache.build([*without, "oak wall clack"]).lookup("white wall clack") is None


def test_an_ordinary_short_word_is_no_name():
    cache = RobustCache.build([*phrases(3000), "gears of war"])
    assert [match.query for match in cache.lookup_many(["gears fo war", "gears if war"])] == ["gears of war"] * 2


def test_a_rare_word_gives_way_to_a_much_commoner_one():
    cache = RobustCache.build(["steal this book", "steel pipe", "steel door", "steel wool", "steel shelving"])
    assert cache.lookup("steal shelving").query == "steel shelving"
    assert cache.lookup("steel this book") is None


def test_real_words_rarely_change():
    """Every pairing of the words is a proper query, and many are one letter apart. A fifth are held out."""
    kinds = ["red", "bed", "led", "wall", "ball", "tall", "hall", "wood", "wool", "hood", "food", "pool", "tool"]
    things = ["lamp", "ramp", "clamp", "rack", "sack", "pack", "table", "cable", "light", "paint", "plant"]
    queries = [f"{kind} {thing}" for kind in kinds for thing in things]
    held_out = queries[::5]
    cache = RobustCache.build(query for query in queries if query not in held_out)
    assert sum(map(bool, cache.lookup_many(held_out))) <= 1
