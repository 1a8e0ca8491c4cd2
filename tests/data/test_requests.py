import math
from functools import reduce

import pytest

from floorwalker import InputError
from floorwalker.data.filters import And, Between, Not, OneOf, Or, parse_filter
from floorwalker.data.requests import SearchRequest, checked
from floorwalker.data.settings import TEMPLATE, Settings, read_settings


def test_a_filter_tree():
    given = {"size": [20, 80], "or": [{"price": (20, None)}, {"not": {"brand": "Hale"}}]}
    either = Or((And((Between("price", 20, math.inf),)), And((Not(And((OneOf("brand", ("Hale",)),))),))))
    assert parse_filter(given, {"price"}) == And((OneOf("size", ("20", "80")), either))


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"price": "cheap"}, "takes a number"),
        ({"price": [1, 2, 3]}, "takes a number"),
        ({"price": {"least": 1}}, "takes a number"),
        ({"price": math.nan}, "takes a number"),
        ({"brand": {"min": 1}}, "takes a value"),
        ({"brand": ["x"] * 10_001}, "at most 10,000 values"),
        ({"or": {"brand": "x"}}, "takes a list"),
        ({"or": [{"brand": ["x"] * 6000}] * 2}, "at most 10,000 values"),
        ({"or": [{"or": [{}] * 150}] * 2}, "more than 200 conditions"),
        ({"or": [{"brand": "x"}] * 200}, "more than 200 conditions"),
        (reduce(lambda inner, _: {"not": inner}, range(17), {}), "nested more than 16 deep"),
    ],
)
def test_a_bad_filter_is_refused(filters, cause):
    with pytest.raises(InputError, match=cause):
        parse_filter(filters, {"price"})


@pytest.mark.parametrize(
    "argument", [{"query": "x" * 513}, {"query": None}, {"limit": -1}, {"limit": 1001}, {"user": ""}, {"facets": "a"}]
)
def test_a_bad_argument_is_named(argument):
    with pytest.raises(InputError, match=next(iter(argument))):
        checked(SearchRequest, **argument)


def test_the_settings_template_is_the_defaults_and_its_examples_are_valid(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text(TEMPLATE, "utf-8-sig")
    assert read_settings(path) == Settings()
    path.write_text("\n".join(line[2:] for line in TEMPLATE.splitlines() if " = " in line))
    assert read_settings(path).searchable == ("gender",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pubic = []", "unknown field `pubic`"),
        ('public = "cost"', "Expected `array`"),
        ('searchable = ["cost"]', "must be public too"),
        ("public = [", "settings.toml"),
    ],
)
def test_bad_settings_are_refused(tmp_path, text, cause):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_settings(tmp_path / "settings.toml")
