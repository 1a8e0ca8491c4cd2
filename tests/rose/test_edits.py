"""Typing costs, and the screens that must never rule out a cheap one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rose import reference
from rose.planted import codes

from floorwalker.rose import edits, screening

TEXTS = st.lists(st.text("abeks", min_size=2, max_size=5), min_size=1, max_size=3).map(" ".join)


def cost(typed, meant):
    return edits.typing_cost(codes(typed), codes(meant), np.empty(len(typed) + 1, np.float32))


def unmatched(typed, meant):
    positions, utf8 = np.empty(256, np.uint64), np.frombuffer(bytearray(meant.encode()), np.uint8)
    screening.letter_positions(codes(typed), positions)
    return screening.unmatched_letters(positions, len(typed.replace(" ", "")), utf8, 0, len(utf8))


@pytest.mark.parametrize(
    ("typed", "meant", "expected"),
    [
        ("hammer", "hammer", 0),
        ("ham mer", "hammer", edits.SEPARATOR_COST),
        ("hamer", "hammer", edits.DOUBLING_COST),
        ("hammerr", "hammer", edits.DOUBLING_COST),
        ("hammre", "hammer", edits.TRANSPOSITION_COST),
        ("hammar", "hammer", edits.SOUND_ALIKE_COST),
        ("hammet", "hammer", edits.NEIGHBOUR_KEY_COST),
        ("hammr", "hammer", edits.WEAK_OMISSION_COST),
        ("hammep", "hammer", edits.SUBSTITUTION_COST),
        ("pammer", "hammer", edits.SUBSTITUTION_COST + edits.FIRST_LETTER_COST),
        ("дрелб", "дрель", edits.SUBSTITUTION_COST),
    ],
)
def test_each_kind_of_slip_has_its_price(typed, meant, expected):
    assert cost(typed, meant) == pytest.approx(expected)


@given(st.text("abeks", min_size=2, max_size=8), st.text("abeks", min_size=2, max_size=8))
def test_the_cost_is_that_of_the_plain_recurrence(typed, meant):
    # Texts that start and end differently, so that nothing is left out.
    typed, meant = f"t{typed}p", f"m{meant}r"
    assert cost(typed, meant) == pytest.approx(reference.typing_cost(typed, meant), abs=1e-4)


@given(TEXTS, TEXTS, TEXTS)
def test_shared_words_around_a_slip_cost_nothing(before, typed, after):
    meant = typed[:-1] + "t"
    assert cost(f"{before} {typed} {after}", f"{before} {meant} {after}") == pytest.approx(cost(typed, meant))


@given(TEXTS, TEXTS)
def test_unmatched_letters_are_those_outside_the_longest_common_subsequence(typed, meant):
    a, b = typed.replace(" ", ""), meant.replace(" ", "")
    assert unmatched(typed, meant) == max(len(a), len(b)) - reference.common_subsequence(a, b)


@settings(max_examples=200)
@given(TEXTS, TEXTS)
def test_each_screen_is_a_lower_bound_of_the_next(typed, meant):
    by_outline = screening.fewest_unmatched(*(screening.outline_of(codes(text)) for text in (typed, meant)))
    assert by_outline <= unmatched(typed, meant) <= cost(typed, meant) / edits.DOUBLING_COST + 1e-4
