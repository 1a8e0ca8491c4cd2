"""Once a shop is warm, no request compiles or loads a kernel. A new process is used, since others have loaded all."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import pytest
from shops import titled

import floorwalker
from floorwalker.data.rules import Boost, Bury, Hide, Pin, Synonyms
from floorwalker.simulation import SimulatedShop

FILTERS = [None, {"price": {"max": 50}, "in_stock": True}, {"or": [{"color": "red"}, {"not": {"brand": ["a", "b"]}}]}]


def loaded_kernels():
    from numba.core.dispatcher import Dispatcher

    modules = [module for name, module in list(sys.modules.items()) if name.startswith("floorwalker.")]
    kernels = {value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)}
    return {f"{kernel.__module__}.{kernel.__name__}{types}" for kernel in kernels for types in kernel.signatures}


def ask_everything(shop, items, queries, users):
    for query, user, filters in product(queries, users, FILTERS):
        asked = {"user": user, "filters": filters}
        shop.search(query, **asked, facets=["brand", "color", "category", "price"], highlight=True, explain=True)
        shop.search(query, **asked, prefix=True, offset=3, limit=500)
        shop.search(query, **asked, sort="-price", rewrite=False)
        shop.rerank(items, query=query, user=user, explain=True)
        shop.understand(query)
        shop.suggest(query)
    for user, filters in product(users, FILTERS):
        for kind in "for-you", "buy-again", "trending":
            shop.recommend(user=user, kind=kind, filters=filters, explain=True)
        for kind, item in product(["similar", "bought-together"], items):
            shop.recommend(user=user, kind=kind, item=item, filters=filters, explain=True)


def kernels_loaded_late(path, items, queries, users):
    shop = floorwalker.Shop(path)
    with shop.kept_current():
        warm = loaded_kernels()
        ask_everything(shop, items, queries, users)
        shop.record({"user": "newcomer", "event": "purchase", "item": item} for item in items)
        shop.record([{"user": users[-1], "event": "rating", "item": items[0], "rating": 5}])
        shop.update_products([{"id": items[0], "price": 3, "in_stock": False}])
        cheap = {"price": {"max": 30}}
        shop.rules.replace([Pin(item=items[1]), Boost(filters=cheap), Bury(items=(items[2],)), Hide(items=(items[3],))])
        shop.rules.add(Synonyms(words=("couch", "sofa")))
        ask_everything(shop, items, queries, ["newcomer", users[-1]])
        assert len(warm) > 10
        return loaded_kernels() - warm


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["simulated", "bare"])
def test_no_request_waits_for_a_kernel(make_shop, kind, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])  # the new process imports this file, as part of `tests`
    simulated = SimulatedShop(products=300)
    catalog, events = simulated.catalog, simulated.events(600)
    items, titles = (catalog[name].gather_every(50).to_list() for name in ("id", "title"))
    if kind == "bare":  # the first product, which warms the shop, has nothing to search for
        catalog, events = [*titled("?"), *catalog.select("id", "title", "price").to_dicts()], None
    users = [None, "stranger", *([] if events is None else events["user"].drop_nulls().mode().to_list()[:1])]
    words = titles[0].split()
    queries = ["", "zzzqq", "京都", words[-1], words[-1][:-2] + "xs", "".join(words[-2:])]
    queries += [" ".join(titles)[:500], *titles[:2]]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        assert not fresh.submit(kernels_loaded_late, make_shop(catalog, events).path, items, queries, users).result()


def test_with_nowhere_to_keep_kernels_they_go_to_a_private_folder(tmp_path):
    """Root can write anywhere, so the refusal is planted."""
    program = """
import os
os.access = lambda path, mode: False
import floorwalker.data.ids as ids
print(ids.text_kernels.buckets.stats.cache_path, oct(os.stat(os.environ["NUMBA_CACHE_DIR"]).st_mode))
"""
    environment = {name: value for name, value in os.environ.items() if not name.endswith(("CACHE_DIR", "CACHE_HOME"))}
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment | {"TMPDIR": str(tmp_path)}, capture_output=True, text=True
    )
    folder, mode = done.stdout.split()
    assert Path(folder).is_relative_to(tmp_path) and mode.endswith("700")
    assert "NUMBA_CACHE_DIR" in done.stderr
    assert not any(tmp_path.iterdir())
