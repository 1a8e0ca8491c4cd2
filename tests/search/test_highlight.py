"""Reading only around likely matches marks what reading the whole text would."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shops import titled

from floorwalker.search.highlight import Highlighter, matched
from floorwalker.search.retrieve import retrieve

PHRASES = [
    *["Sun hat", "sunhats", "T-shirt", "t shirt", "Große Kühlbox", "men's", "京都まんじゅう", "京", "KT-410", "kt 410"],
    *["64GB", "64 GB", "2 in. x 4 in.", "2x4", "1 1/2 inch", "3.8 cu. ft.", "for", "a", "lamp,", "(shade)"],
]


@pytest.fixture(scope="module")
def view(make_shop):
    return make_shop(titled(*PHRASES))._follower.view()


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PHRASES, "inch", "gb"]), min_size=1, max_size=2), st.permutations(PHRASES))
def test_windows_miss_nothing(view, words, phrases):
    query, text = retrieve(view, " ".join(words), may_rewrite=False).query, " ".join(phrases)
    terms = {query.index.terms[term] for term, _, _ in query.clauses}
    assert Highlighter(query).spans(text) == matched(query.index.language, terms, text)
