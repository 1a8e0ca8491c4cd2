"""Candidates for one misspelt word."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rose import reference
from rose.planted import phrases

from floorwalker import InputError
from floorwalker.rose import Speller

WORDS = ["hammer", "hamper", "hammock", "scissors", "dishwasher", "refrigerator", "rtx4090", "rtx4080", "дрель"]
INVENTED = sorted({word + "ner" for phrase in phrases(3000) for word in phrase.split()})


@pytest.fixture(scope="module")
def speller():
    return Speller.build(WORDS + INVENTED)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("hamer", "hammer"),
        ("HAMMRE", "hammer"),
        ("siccsers", "scissors"),
        ("dshwahser", "dishwasher"),
        ("refridgerater", "refrigerator"),
        ("rxt4090", "rtx4090"),
        ("дрелб", "дрель"),
    ],
)
def test_the_word_meant_comes_first(speller, typed, meant):
    assert speller.candidates(typed)[0][0] == meant


@given(st.sampled_from(INVENTED), st.integers(1, 7), st.sampled_from(["", "x", "aq"]))
def test_any_one_edit_is_found_at_no_more_than_its_price(speller, word, at, letters):
    typed = word[:at] + letters.replace("a", word[at]) + word[at + 1 :]
    assert reference.typing_cost(typed, word) - 0.01 <= dict(speller.candidates(typed, limit=1000))[word] <= 1.25


def test_candidates_are_other_words_cheapest_first_then_commonest():
    words = ["pan", "pen", "pin", "pann", "sofa"]
    assert Speller.build(words, [5, 1, 9, 1, 99]).candidates("pan") == [("pann", 0.45), ("pin", 0.65), ("pen", 0.65)]
    assert Speller.build(words, [5, 9, 1, 1, 99]).candidates("pan", limit=2) == [("pann", 0.45), ("pen", 0.65)]


@pytest.mark.parametrize("typed", ["", "ha", "rtx4070", "4090", "xylophone"])
def test_short_numbered_and_distant_words_have_none(speller, typed):
    assert speller.candidates(typed) == []


def test_a_long_word_is_not_taken_for_its_start():
    word = "abcdefgh" * 6
    speller = Speller.build([word, word + "i", "", word])
    assert len(speller) == 1
    assert speller.candidates(word + "h") == [(word, 0.45)]
    assert speller.candidates(word + "hhhh" + "zebra" * 20) == []


@pytest.mark.parametrize("words", [[], WORDS])
def test_a_loaded_speller_answers_alike(tmp_path, words):
    Speller.build(words).save(tmp_path)
    assert Speller.load(tmp_path).candidates("hamer", 1) == [("hammer", 0.45)][: len(words)]


@pytest.mark.parametrize("arguments", [("oak",), ([1],), (["\ud800"],), (["oak"], [1, 2]), (["oak"], [-1])])
def test_wrong_input_is_refused(arguments):
    with pytest.raises(InputError):
        Speller.build(*arguments)
