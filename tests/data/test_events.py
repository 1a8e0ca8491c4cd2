from datetime import timedelta

import pytest
from shop.samples import event

from floorwalker import InputError
from floorwalker.data.clock import wall_clock
from floorwalker.data.events import clean_events, clean_live_events
from floorwalker.data.table import Table


def log(*rows):
    return clean_events(Table.of_records(rows, "log"))


def live(*rows):
    return clean_live_events(Table.of_records(rows, "events"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (event("tap", "a"), "event 'tap' is not one of search, impression"),
        (event("click", "a", user="5.05123E+12"), "user '5.05123E.12' has been rounded by a spreadsheet"),
        (event(None, "a"), "the event is empty"),
        (event("click"), "event 'click' needs an item"),
        (event("rating", "a"), "event 'rating' needs a rating"),
        (event("rating", "a", rating=1e30), "rating .* is beyond 100"),
        (event("click", "a", position=1.5), "position '1.5' is not a place in a list"),
        (event("click", "a", position=-1), "position '-1' is not a place in a list"),
        (event("click", "a", time=None), "the time is empty"),
        (event("click", "a", time="2999-01-01"), "time '2999-01-01' is in the future"),
        (event("click", "a", time=202506151506), "time .202506151506. is in the future"),
    ],
)
def test_a_bad_event_is_named(row, cause):
    with pytest.raises(InputError, match=f"^log, row 2: {cause}"):
        log(event("view", "a"), row)


def test_a_clock_that_is_a_little_fast_is_allowed():
    soon = wall_clock() + timedelta(minutes=5)
    assert log(event("view", "a", time=soon))["time"][0] == soon


def test_words_for_a_missing_value_name_no_shopper_but_stay_in_queries():
    users = ["NULL", "undefined", "\\N", "Nan", "007"]
    events = log(*(event("search", user=user, query="null") for user in users))
    assert events["user"].to_list() == [None, None, None, "Nan", "007"]
    assert set(events["query"]) == {"null"}


def test_a_word_for_a_missing_value_is_one_only_where_the_event_needs_none():
    events = log(event("search", "NA", query="NA"), event("click", "NA", query="NA"))
    assert events.select("query", "item").rows() == [("NA", None), (None, "NA")]


def test_a_live_event_without_a_time_happened_now():
    before = wall_clock()
    assert before <= live({"event": "Click", "item": 42})["time"][0] <= wall_clock()


def test_a_live_event_may_not_have_a_misspelt_or_huge_field():
    with pytest.raises(InputError, match="'usr' is not one of the fields"):
        live({"event": "click", "item": "a", "usr": "u"})
    with pytest.raises(InputError, match=r"query 'x+' is longer than 512 characters"):
        live({"event": "search", "query": "x" * 513})
