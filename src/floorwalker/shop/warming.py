"""Load a view's kernels and models before a shopper has to wait for them."""

from floorwalker.data.changes import Event
from floorwalker.data.clock import wall_clock
from floorwalker.data.requests import RecommendRequest, RerankRequest, SearchRequest, SuggestRequest
from floorwalker.rose import Speller
from floorwalker.search.answers import answer
from floorwalker.search.view import View

_NOBODY = "nobody"


def warm(served: View) -> None:
    """The shopper is given a purchase, so that they have a history. That is in a view which is then thrown away."""
    snapshot, view = served.snapshot, View(served.snapshot)
    products, index, owners = snapshot.products, snapshot.index, snapshot.histories.owners
    product = int(products.removed.argmin())
    item, title = products.ids[product], products.record(products.variant_starts[product])["title"][:100]
    rare = index.speller.words[len(index.speller) - 1] if len(index.speller) else ""  # quick, and sure to have hits
    user = owners[0][2:] if len(owners) and owners[0].startswith("u:") else _NOBODY
    view.apply(view.position + 1, Event(time=wall_clock(), event="purchase", user=user, item=item))
    for request in (
        SearchRequest(query=f"{title} misspeltt", user=user, highlight=True),
        SearchRequest(query=rare, user=user, explain=True),
        SearchRequest(query=title, facets=("brand", "price"), filters={"not": {"brand": ""}}, sort="price"),
        RerankRequest(items=(item,), query=title, user=user),
        RecommendRequest(user=user),
        RecommendRequest(item=item),
        SuggestRequest(query=title[:2]),
    ):
        answer(view, request)
    # Whether those requests reach these depends on the catalog and the rules.
    snapshot.learned.rewrites.warm_up()
    Speller.build(["warm"]).candidates("worm")
    if len(index.terms):
        index.overlap(0, 0)
