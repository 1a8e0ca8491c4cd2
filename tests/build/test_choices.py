"""What is learned from queries that match nothing."""

import pytest
from shops import Log, titled


@pytest.mark.parametrize(("queries", "offered"), [(10, []), (60, ["gift card", "dog food"])])
def test_a_hopeless_query_is_offered_what_followed_others_only_if_they_are_many(make_shop, queries, offered):
    log = Log()
    for number in range(queries):
        log.choose(f"u{number}", f"zq{number}", "gift card" if number > 1 else "dog food")
    shop = make_shop(titled("gift card", "dog food", "lamp"), log)
    assert [hit.id for hit in shop.search("guitar").hits] == offered
