"""The process that refreshes snapshots and tidies the store for a server, so that no worker has to.

Each line in names a chore, and each line out is its error or is empty. It ends when its input does.
"""

import sys
from pathlib import Path

from floorwalker.data.errors import InputError, ShopError
from floorwalker.shop.publishing import catch_up
from floorwalker.shop.upkeep import upkeep
from floorwalker.store.folder import Folder


def main(folder: Folder) -> None:
    for line in sys.stdin:
        try:
            catch_up(folder) if line.strip() == "refresh" else upkeep(folder)
            print(flush=True)
        except (InputError, ShopError) as error:
            print(*str(error).split(), flush=True)


if __name__ == "__main__":
    main(Folder(Path(sys.argv[1])))
