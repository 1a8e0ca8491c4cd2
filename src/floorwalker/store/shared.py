"""Where a shop that several machines share keeps its data. `shared.toml` in its folder says so."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from floorwalker.data.errors import InputError, ShopError

if TYPE_CHECKING:
    from floorwalker.store.bucket import Bucket
    from floorwalker.store.postgres import Postgres

SHARED = "shared.toml"


class Shared(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    database: str
    files: str

    @staticmethod
    def read(folder: Path) -> Shared | None:
        try:
            return msgspec.toml.decode((folder / SHARED).read_text("utf-8-sig"), type=Shared)
        except FileNotFoundError, NotADirectoryError:
            return None
        except (OSError, ValueError) as error:
            raise InputError(f"{folder / SHARED}: {error}") from None

    def open_database(self) -> Postgres:
        with _extra():
            from floorwalker.store.postgres import Postgres

            return Postgres(self.database)

    def open_bucket(self, folder: Path) -> Bucket:
        with _extra():
            from floorwalker.store.bucket import Bucket

            return Bucket(self.files, folder)


@contextmanager
def _extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ShopError(f"A shared shop needs `pip install 'floorwalker[replicas]'` ({error})") from None
