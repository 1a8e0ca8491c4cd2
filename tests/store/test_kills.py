import multiprocessing
import os
import random
import signal
import time
from itertools import cycle, islice

import polars as pl
import pytest
from shop.samples import ids, stored
from store import victim

from floorwalker import Shop

JOBS = "import", "build", "upkeep"


def acknowledged_until_killed(shop, life, job, delay):
    """With no `delay`, it is killed once its job is done. Also says how long it lived."""
    processes = multiprocessing.get_context("forkserver")  # whose parent has paid for the imports and kernels
    processes.set_forkserver_preload([victim.__name__])
    ours, theirs = processes.Pipe(duplex=False)
    process = processes.Process(target=victim.write_until_killed, args=(shop.path, life, job, theirs))
    process.start()
    theirs.close()
    with ours, open(ours.fileno(), closefd=False) as lines:
        try:
            assert next(lines) == "ready\n"
            began, names = time.monotonic(), []
            time.sleep(delay or 0)
            while delay is None and not (names and names[-1].startswith(job)):
                names.append(next(lines))
        finally:
            process.kill()
        lived = time.monotonic() - began
        names += lines
    process.join()
    assert process.exitcode == -signal.SIGKILL
    return [name.strip() for name in names], lived


def check(shop, acknowledged):
    """Every write is there once and whole or, if it was not acknowledged, perhaps not at all."""
    found = Shop(shop.path).search("desk lamp")
    assert ids(found)[0] == "42"
    for _, life, number in [name.split() for name in acknowledged if name.startswith("update")][-1:]:
        assert found.hits[0].fields["price"] >= 10_000 * int(life) + int(number)
    events = stored(shop, "events")
    assert events["event_id"].is_unique().all()
    sizes = dict(events.group_by(pl.col("event_id").str.split("/").list.first()).len().rows())
    assert all(size == (victim.BATCH if name.startswith("record") else victim.FILE) for name, size in sizes.items())
    assert {name for name in acknowledged if name.startswith(("record", "import"))} <= sizes.keys()
    assert stored(shop, "catalog").filter(id="42")["price"].item() == found.hits[0].fields["price"]


def survive(shop, jobs, kills):
    """Each job is timed once, and from then on killed at a random moment of that time."""
    rng, acknowledged, lasts = random.Random(0), [], {}
    for life, job in enumerate(islice(cycle(jobs), len(jobs) + kills), 1):
        names, lived = acknowledged_until_killed(shop, life, job, rng.uniform(0, lasts[job]) if job in lasts else None)
        lasts.setdefault(job, 1.2 * lived)
        acknowledged += names
        check(shop, acknowledged)
    shop.build()
    assert len(list((shop.path / "snapshots").glob("2*"))) <= 3


@pytest.fixture(autouse=True)
def _warm_parent(original, monkeypatch, request):
    monkeypatch.setenv("SHOP_TO_WARM_UP_ON", str(original.path))
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath / "tests"), prepend=os.pathsep)


def test_a_few_kills_lose_and_double_nothing(shop):
    survive(shop, JOBS[:1], 3)


@pytest.mark.slow
def test_a_hundred_kills_lose_and_double_nothing(embedded):
    survive(embedded, JOBS, 100)
