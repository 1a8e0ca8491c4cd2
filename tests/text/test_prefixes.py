import pytest

from floorwalker.text.prefixes import Beginnings


@pytest.mark.parametrize(
    ("typed", "label", "marked"),
    [
        ("an", "Banana and anise", [(7, 9)]),
        ("so bir", "Birch & Sons", [(0, 3), (8, 10)]),
        ("kuh", "Große Kühlbox", [(6, 9)]),
        ("茶", "京都茶碗", [(2, 3)]),
        ("+", "C++", [(1, 2)]),
        ("irch", "Birch", []),
    ],
)
def test_each_typed_word_must_begin_a_word_of_the_label(typed, label, marked):
    assert (Beginnings(typed).match(label), Beginnings(typed).spans(label)) == (bool(marked), marked)
