"""A process that writes to a shop in every way at once, until it is killed."""

import os
import threading
import traceback
from itertools import count

from shop.samples import event

import floorwalker.shop.building
import floorwalker.shop.importing
import floorwalker.shop.updating
from floorwalker.shop.upkeep import upkeep
from floorwalker.store.folder import Folder

BATCH, FILE = 3, 200  # events in one live call, and in one import

if warm := os.environ.get("SHOP_TO_WARM_UP_ON"):  # in the parent. This does not start Polars, which cannot be forked
    floorwalker.Shop(warm).warm_up()


def batch(name, size):
    return [event("view", "42", user="u", event_id=f"{name}/{number}") for number in range(size)]


def write_until_killed(path, life, job, pipe):
    """It says that it is ready, and then names each write that the shop has acknowledged."""
    shop, folder = floorwalker.Shop(path), Folder(path)
    writes = {
        "record": lambda name, _: shop.record(batch(name, BATCH)),
        "update": lambda _, number: shop.update_products([{"id": "42", "price": 10_000 * life + number}]),
        "import": lambda name, _: shop.import_events(batch(name, FILE)),
        "build": lambda *_: shop.build(),
        "upkeep": lambda *_: (upkeep(folder), shop.erase_user("nobody")),
    }

    def repeat(kind):
        try:
            for number in count():
                writes[kind](name := f"{kind} {life} {number}", number)
                os.write(pipe.fileno(), f"{name}\n".encode())
                threading.Event().wait(0.01)
        except BaseException:
            traceback.print_exc()
            os._exit(1)

    shop.search("mug")
    os.write(pipe.fileno(), b"ready\n")
    for kind in ("record", "update"):
        threading.Thread(target=repeat, args=[kind]).start()
    repeat(job)
