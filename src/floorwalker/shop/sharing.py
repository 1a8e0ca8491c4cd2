"""Move a shop from its folder to PostgreSQL and shared files, where several machines can serve it."""

import os
import secrets
from contextlib import closing
from pathlib import Path

import msgspec

from floorwalker.data.copies import Sharing
from floorwalker.data.errors import InputError
from floorwalker.store import parts, schema
from floorwalker.store.files import write_secret
from floorwalker.store.folder import Folder
from floorwalker.store.shared import SHARED, Shared


def share(folder: Folder, database: str, files: str | os.PathLike) -> Sharing:
    """If it fails, the shop stays as it was. Once it succeeds, what still has the old shop open can write no more."""
    if folder.bucket:
        raise InputError(f"{folder.path} is shared already. To move it, share a backup of it")
    with folder.lock("build", blocking=False), folder.lock("snapshots"), folder.disk(), folder.lock("tables"):
        shared, manifest = Shared(database, _own_place(os.fspath(files))), folder.log.manifest()
        with closing(shared.open_database()) as target:
            if schema.exists(target):
                raise InputError(f"{target.name} holds a shop already. Give an empty database")
            if Path(shared.files).is_absolute():
                Path(shared.files).mkdir(mode=0o700)
            bucket = shared.open_bucket(folder.path)
            size = sum(bucket.put(parts.checked(folder, part)) for part in manifest.tables())
            snapshots = [path for name in manifest.snapshots if (path := folder.snapshots / name).exists()]
            size += sum(bucket.put(path, snapshots[:number]) for number, path in enumerate(snapshots))
            with folder.log.database.transaction(writes=True) as source:  # live writes wait, so none is left behind
                with target.transaction(writes=True) as connection:
                    schema.copy(source, connection)
                source.execute(schema.state.update().values(format=schema.MOVED))
                write_secret(folder.path / SHARED, msgspec.toml.encode(shared))
        for path in folder.path.glob("shop.db*"):  # no erasure would reach it
            path.unlink()
    return Sharing(target.name, shared.files, size)


def _own_place(files: str) -> str:
    """A shop removes the files that it does not know, so it gets a prefix that no other shop has."""
    name = f"floorwalker-{secrets.token_hex(4)}"
    if "://" in files:
        return f"{files.rstrip('/')}/{name}"
    if not Path(files).is_dir():  # it may be a mount that is missing
        raise InputError(f"{files} is not a folder")
    return str(Path(files).absolute() / name)
