"""What a check's counts mean, in plain words. The thresholds for models are the build's own."""

from collections import Counter

import polars as pl

from floorwalker.build.blend import LEAST_CASES
from floorwalker.build.log import Log, Part, summed
from floorwalker.build.pipeline import LATER_SHARE, LEAST_SEARCHES, later_searches
from floorwalker.build.queries import LEAST_SHOPPERS
from floorwalker.build.replay import successes
from floorwalker.data.catalog import own_codes
from floorwalker.data.health import Finding, Health, Model
from floorwalker.data.matching import examples

GOOD_SHARE = 0.9  # of events that match or name a shopper, and of variants with a known column filled
GOOD_JOINED = 0.3  # of clicks: many rightly come from category pages and recommendations
NAM = "Personalized ranking (NAM)"
_UNCOUNTED = "those of bots, and those from the public that are over the caps or follow no page of ours"
_USES = {"category": "product types", "price": "price filters", "brand": "brand filters", "description": "matching"}


def findings(health: Health, catalog: pl.DataFrame, uncounted: int) -> list[Finding]:
    found = [Finding("There is no catalog.", False)]
    if health.products:
        hidden, sold_out = catalog["hidden"].sum(), (~catalog["in_stock"]).sum()
        rows = f"{health.variants:,} variants, of which {hidden:,} hidden and {sold_out:,} sold out"
        found = [Finding(f"The catalog has {health.products:,} products, in {rows}.")]
    if len(shared := catalog.filter(own_codes("sku").is_null())["sku"].drop_nulls().unique(maintain_order=True)):
        text = f"{len(shared):,} SKUs, such as {examples(shared)}, belong to several products, and so name none."
        found.append(Finding(text, False))
    if not health.events:
        return [*found, Finding("There are no events. Search works without them.")]
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in health.events.items())
    span = f"from {health.first:%Y-%m-%d} to {health.last:%Y-%m-%d}"
    found.append(Finding(f"There are {health.identified.of:,} events {span}: {kinds}."))
    if health.matched.of:
        others = f" The commonest others are {examples(pl.Series(list(health.unmatched)))}." if health.unmatched else ""
        text = f"{health.matched} events with an item match a product.{others}"
        found.append(Finding(text, health.matched.fraction >= GOOD_SHARE))
    shoppers = "one shopper" if health.shoppers == 1 else f"{health.shoppers:,} shoppers"
    text = f"{health.identified} events say whose they are, and name {shoppers}."
    found.append(Finding(text, health.identified.fraction >= GOOD_SHARE))
    text = f"{health.clicks_joined} clicks and {health.purchases_joined} purchases join to a search."
    found.append(Finding(text, health.clicks_joined.fraction >= GOOD_JOINED))
    if uncounted:
        found.append(Finding(f"{uncounted:,} events are not learned from: {_UNCOUNTED}."))
    if not health.bots:
        return [*found, Finding("No shopper looks like a bot.")]
    bots = (
        f"{f'user {bot.user!r}' if bot.user else f'visitor {bot.visitor!r}'} ({bot.reason})" for bot in health.bots[:3]
    )
    return [*found, Finding(f"Shoppers who look like bots: {health.bot_count:,}, such as {', '.join(bots)}.", False)]


def models(log: Log) -> list[Model]:
    counts, products = Counter[str](), set[int]()
    for its_counts, its_products in log.map(_actions):
        counts.update(its_counts)
        products.update(its_products)
    queries = int((summed(log.map(_choosers), "query")["chooser"] >= LEAST_SHOPPERS).sum())
    searches, later_actions = successes(later_searches(log)), int(LATER_SHARE * counts["actions"])
    later = f"The latest {LATER_SHARE:.0%} of the log has"
    return [
        Model("Text search and spelling", log.n_products > 0, "It takes a catalog alone."),
        Model(
            "Shoppers' queries as rewrites and suggestions (ROSE)",
            queries > 0,
            f"{queries:,} queries led {LEAST_SHOPPERS} or more shoppers to choose a product.",
        ),
        Model(
            "Recommendations (MERR_SVD++)",
            counts["named"] > 0,
            f"{counts['shoppers']:,} shoppers acted on {len(products):,} products, {counts['named']:,} times.",
        ),
        Model("Bought together", counts["baskets"] > 0, f"{counts['baskets']:,} orders have more than one product."),
        Model(
            "A blend of recommendations learned for this shop",
            counts["named"] > 0 and later_actions >= LEAST_CASES,
            f"{later} {later_actions:,} actions, and it takes {LEAST_CASES}.",
        ),
        Model(
            NAM,
            searches >= LEAST_SEARCHES,
            f"{later} {searches:,} searches with a click or a purchase, and it takes {LEAST_SEARCHES}. "
            "It is served only if it beats the untrained ranking.",
        ),
    ]


def _actions(part: Part) -> tuple[dict[str, int], list[int]]:
    """Counts that add up over parts, and the products that named shoppers acted on."""
    actions = part.actions
    named, order = actions.drop_nulls("shopper"), pl.coalesce("order_id", pl.format("{} {}", "shopper", "time"))
    sizes = actions.filter(event="purchase").group_by(order).agg(pl.n_unique("product")).drop_nulls()["product"]
    counts = {"actions": actions.height, "named": named.height, "shoppers": named["shopper"].n_unique()}
    return counts | {"baskets": int((sizes > 1).sum())}, named["product"].unique().to_list()


def _choosers(part: Part) -> pl.DataFrame:
    chosen = part.searches.join(part.outcomes.filter(pl.col("strength") > 0), on="search", how="semi")
    return chosen.group_by(pl.col("query").str.to_lowercase()).agg(pl.n_unique("chooser"))


def advice(health: Health, catalog: pl.DataFrame, rejected: list[str]) -> list[str]:
    has, can_rank = health.events.keys(), any(model.ready for model in health.models if model.name == NAM)
    sparse = [f"{name} (for {use})" for name, use in _USES.items() if catalog[name].count() < catalog.height / 2]
    wanted = [
        (not health.products, "A catalog. Nothing can be built without one."),
        (not has, "Events: past ones from GA4, UBI, Metarank, Algolia or a table of orders, or new ones as they come."),
        (
            health.products and health.matched.fraction < GOOD_SHARE,
            "A file that pairs the events' items with the catalog's ids, as --items. Products that you no longer sell "
            "do no harm.",
        ),
        (
            health.identified.fraction < GOOD_SHARE,
            "A user or a visitor on every event. The others count for popularity, but personalize nothing.",
        ),
        (has and not health.searches, "Searches, with their query. Without them, no ranking can be learned."),
        (health.searches and "click" not in has, "Clicks on search results, with the search_id of their search."),
        (
            health.searches and health.clicks_joined.fraction < GOOD_JOINED,
            "The search_id on clicks, or at least the same user or visitor as on their search.",
        ),
        (has and "purchase" not in has, "Purchases, with their order_id. They count for more than any click."),
        (
            health.searches and "impression" not in has,
            "Impressions, with their position, so that the ranker learns what was seen and passed over.",
        ),
        (
            health.clicks_joined.count and not can_rank,
            f"A longer log: about {round(LEAST_SEARCHES / LATER_SHARE):,} searches with a click or a purchase in all.",
        ),
        (health.bots, "A log without the bots. If one of those ids stands for many people, leave it empty instead."),
        (sparse, f"Columns that most products lack: {', '.join(sparse)}."),
        (
            rejected,
            f"The rows that could not be used, once mended: {', '.join(rejected[:5])}. Then remove those files.",
        ),
    ]
    return [text for is_wanted, text in wanted if is_wanted]
