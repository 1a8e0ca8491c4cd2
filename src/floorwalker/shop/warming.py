"""Load a view's kernels and models before a shopper has to wait for them."""

from floorwalker.data.requests import RecommendRequest, RerankRequest, SearchRequest, SuggestRequest
from floorwalker.rose import Speller
from floorwalker.search.answers import answer
from floorwalker.search.view import View


def warm(view: View) -> None:
    products, owners = view.snapshot.products, view.snapshot.histories.owners
    product = int(products.removed.argmin())
    title = products.record(products.variant_starts[product])["title"][:100]
    regular = owners[0][2:] if len(owners) and owners[0].startswith("u:") else None
    for request in (
        SearchRequest(query=f"{title} misspeltt", user=regular, highlight=True),
        SearchRequest(query=title, facets=("brand", "price"), filters={"not": {"brand": ""}}, sort="price"),
        RerankRequest(items=(products.ids[product],), query=title, user=regular),
        RecommendRequest(user=regular),
        RecommendRequest(item=products.ids[product]),
        SuggestRequest(query=title[:2]),
    ):
        answer(view, request)
    # Whether those requests reach these depends on the catalog and the rules.
    view.snapshot.learned.rewrites.warm_up()
    Speller.build(["warm"]).candidates("worm")
    if len(view.snapshot.index.terms):
        view.snapshot.index.overlap(0, 0)
