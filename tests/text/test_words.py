import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwalker.text import Role, fold, language_named, normalise

ENGLISH = language_named("english")


@pytest.mark.parametrize(
    "spellings",
    [
        ["Desk Lamps", "desk-lamp", "DESK  LAMP"],
        ["crème brûlée", "creme brulee", "cre\u0300me bru\u0302le\u0301e"],
        ["64GB", "64 GB", "64-gb", "64 gigabytes", "６４ＧＢ"],
        ['1/2"', "1/2 in.", "0.5 inch", "½ inches", ".50in"],
        ["1-1/2 lb", "1 1/2 lbs", "1.5 pounds", "1,5 lb", "1½ lb"],
        ["1,000 watts", "1000W"],
        ["knives", "knife"],
        ["men's", "mens", "men’s"],
        ["Black &amp; Decker", "black & decker"],
        ["7 cu. ft.", "7 cubic feet"],
    ],
)
def test_spellings_of_one_thing_share_a_key(spellings):
    assert len({ENGLISH.key(spelling) for spelling in spellings}) == 1


@pytest.mark.parametrize(
    "pair",
    [("cup", "cap"), ("1/2", "12"), ("1.5", "15"), ("0042", "42"), ("14/2", "7"), ("5 m", "5 mm"), ("мой", "мои")],
)
def test_different_things_do_not(pair):
    assert ENGLISH.key(pair[0]) != ENGLISH.key(pair[1])


def test_a_word_keeps_its_form_apart_from_its_plural():
    side, sides, siding = ENGLISH.words("side sides siding")
    assert side.term == siding.term
    assert side.form == sides.form != siding.form


def test_unspaced_scripts_are_read_in_pairs_of_characters():
    assert [(word.text, word.role) for word in ENGLISH.words("京都茶碗")] == [
        (gram, Role.GRAM) for gram in ("京都", "都茶", "茶碗")
    ]


@given(st.text("aZ 1/2.-,'\"éÜßﬁ½京都ｶﾞ\u0301(", max_size=30))
def test_spans_point_into_the_text_at_the_same_words(text):
    spans = ENGLISH.spans(text)
    assert [word for _, _, word in spans] == ENGLISH.words(text)
    assert all(0 <= start < end <= len(text) for start, end, word in spans if word.term)


@given(st.text(max_size=40))
def test_any_text_can_be_read_and_folding_settles(text):
    assert normalise(normalise(text)) == normalise(text)
    assert ENGLISH.key(fold(text)) == ENGLISH.key(text)
