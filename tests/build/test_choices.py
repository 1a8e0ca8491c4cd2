"""What is learned from queries that match nothing."""

import pytest
from shops import Log, titled


@pytest.mark.parametrize(("queries", "offered"), [(10, []), (60, ["gift card"])])
def test_a_hopeless_query_is_offered_only_what_followed_many_others(make_shop, queries, offered):
    log = Log()
    for number in range(queries):
        log.choose(f"u{number}", f"zq{number}", "gift card" if number > 1 else "dog food")
    shop = make_shop(titled("gift card", "dog food", "lamp"), log)
    assert [hit.id for hit in shop.search("guitar").hits] == offered
