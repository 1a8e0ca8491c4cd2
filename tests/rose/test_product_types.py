"""A rare query takes the type that its words and neighbours suggest."""

import pytest

from floorwalker import InputError
from floorwalker.rose import ProductTypes

BRANDS = ["bosch", "miele", "finish", "lumina", "oakley", "zenith"]
NOUNS = {"dishwasher": "Dishwashers", "dishwasher pods": "Detergents", "desk": "Desks", "desk lamp": "Lamps"}
QUERIES = {f"{brand} {noun}": kind for brand in BRANDS for noun, kind in NOUNS.items()}


@pytest.fixture(scope="module")
def model():
    return ProductTypes.fit(QUERIES, QUERIES.values())


def test_a_known_query_has_its_commonest_type_and_that_share():
    model = ProductTypes.fit(["Apple", "apple", "apple", "pear"], ["Phones", "Fruit", "Phones", "Fruit"], [2, 1, 1, 0])
    assert model.predict("APPLE") == ("Phones", 0.75, ("apple",))
    assert model.predict("pear") is None


@pytest.mark.parametrize("pattern", ["{}", "acme {}", "quiet white {}", "{} cheap"])
@pytest.mark.parametrize("noun", NOUNS)
def test_a_rare_query_takes_the_type_of_its_head_noun(model, pattern, noun):
    guess = model.predict(pattern.format(noun))
    assert guess.type == NOUNS[noun]
    assert guess.confidence > 0.5
    assert noun.split()[-1] in guess.words


def test_a_brand_is_no_type_word_and_alone_is_doubtful(model):
    assert model.predict("bosch quiet dishwasher").words == ("dishwasher",)
    assert model.predict("bosch").confidence < 0.4


def test_the_type_word_is_learned_even_where_it_comes_first():
    queries = {f"{noun} {brand}": noun.title() for noun in ("lampe", "bureau", "chaise") for brand in BRANDS}
    guess = ProductTypes.fit(queries, queries.values()).predict("bureau blanc miele")
    assert (guess.type, guess.words) == ("Bureau", ("bureau",))


@pytest.mark.parametrize("query", ["", "xylophone", "desk " * 100])
def test_unknown_words_have_no_type(model, query):
    assert model.predict(query) is None


def test_weights_may_be_far_apart():
    model = ProductTypes.fit(["oak desk", "oak desk", "lamp"], ["Desks", "Trees", "Lamps"], [1, 1e-60, 1])
    assert model.predict("pine desk").type == "Desks"


@pytest.mark.parametrize("queries", [{}, QUERIES])
def test_a_loaded_model_answers_alike(tmp_path, queries):
    model, asked = ProductTypes.fit(queries, queries.values()), ["bosch desk", "acme desk lamp", "bosch", "sofa"]
    model.save(tmp_path)
    assert list(map(ProductTypes.load(tmp_path).predict, asked)) == list(map(model.predict, asked))


@pytest.mark.parametrize(
    "arguments",
    [("desk", ["Desks"]), (["desk"], []), (["desk"], [None]), ([1], ["Desks"]), (["desk"], ["Desks"], [-1])],
)
def test_wrong_input_is_refused(arguments):
    with pytest.raises(InputError):
        ProductTypes.fit(*arguments)
