"""The process that refreshes snapshots and tidies the store for a server, so that no worker has to."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Literal

from floorwalker.data.errors import InputError, ShopError
from floorwalker.shop.jobs import spawn
from floorwalker.store.folder import Folder

Chore = Literal["refresh", "upkeep"]


class Chores:
    """The process starts when first needed, and then stays, since importing takes longer than most chores."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._process: Popen[str] | None = None

    def do(self, chore: Chore) -> None:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = spawn(__name__, str(self._path), stdin=PIPE, stdout=PIPE, text=True, start_new_session=True)
        orders, answers = self._process.stdin, self._process.stdout
        assert orders and answers
        with suppress(BrokenPipeError):
            print(chore, file=orders, flush=True)
        if (answer := answers.readline()) != "\n":
            raise ShopError(f"The {chore} failed: {answer.strip() or 'its process ended'}")

    def stop(self) -> None:
        """At any moment, since all that it does is atomic."""
        if process := self._process:
            process.kill()
            process.wait()


def _work(folder: Folder) -> None:
    """Each line in names a chore, and each line out is its error or empty. It ends when the server does."""
    from floorwalker.shop.publishing import catch_up
    from floorwalker.shop.upkeep import upkeep

    for line in sys.stdin:
        try:
            catch_up(folder) if line.strip() == "refresh" else upkeep(folder)
            print(flush=True)
        except (InputError, ShopError) as error:
            print(*str(error).split(), flush=True)


if __name__ == "__main__":
    _work(Folder(Path(sys.argv[1])))
