"""Copy a live shop, as a backup or as files for other programs, and make a shop again from either."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import get_args

import msgspec
import polars as pl

from floorwalker.data.copies import Backup, Export, ExportFormat, Restored
from floorwalker.data.errors import InputError, ShopError
from floorwalker.data.imports import EventsReport
from floorwalker.data.matching import MAPPING
from floorwalker.data.rules import DOCUMENT, Rules
from floorwalker.shop.erasing import erase_again
from floorwalker.store import exports, parts, rejected, schema
from floorwalker.store.database import Database, Sqlite
from floorwalker.store.files import flush, link, write_secret
from floorwalker.store.folder import Folder
from floorwalker.store.intake import EVENTS, PAGES
from floorwalker.store.log import ChangeLog
from floorwalker.store.tables import open_tables

_OWN_FILES = "settings.toml", "keys.json"


def backup(folder: Folder, path: str | os.PathLike) -> Backup:
    """Make a folder that opens as the shop stood at one moment. Searches and live writes go on meanwhile."""
    with _new_folder(path := Path(path).absolute()) as copy:
        # With both locks held, no file that the manifest names can be removed.
        with folder.lock("snapshots"), folder.writing() as manifest:
            position = _copy_log(folder.log.database, copy / "shop.db")
            files = [parts.checked(folder, part) for part in manifest.tables()]
            for name in manifest.snapshots:
                files += [file for file in folder.fetch(folder.snapshots / name).rglob("*") if file.is_file()]
            files += [*rejected.saved(folder), *(file for name in _OWN_FILES if (file := folder.path / name).exists())]
            size = _copy_files(files, folder.path, copy)
        size += (copy / "shop.db").stat().st_size
    return Backup(str(path), size, position)


def restore(replaced: Path, backup: str | os.PathLike, path: str | os.PathLike) -> Restored:
    """Make a shop from a backup. The `replaced` one knows who has been erased since, and which keys have gone."""
    if not ((backup := Path(backup)) / "shop.db").is_file():
        raise InputError(f"{backup} is not a backup: it has no shop.db")
    erased = {} if replaced.resolve() == backup.resolve() else _erasures_of(replaced)
    with _new_folder(path := Path(path).absolute()) as copy:
        _copy_files([file for file in backup.rglob("*") if file.is_file() and file.suffix != ".lock"], backup, copy)
        for file in copy.rglob("*"):  # a backup may be kept read-only
            file.chmod(file.stat().st_mode | stat.S_IWUSR)
        for keys in replaced.glob("keys.json"):
            write_secret(copy / keys.name, keys.read_bytes())
        with closing((restored := Folder(copy)).log.database):
            for part in restored.log.manifest().tables():
                parts.checked(restored, part)
            return Restored(str(path), erase_again(restored, erased))


def _erasures_of(path: Path) -> dict[str, datetime]:
    try:
        with closing((folder := Folder(path)).log.database):
            return folder.log.erased()
    except ShopError as error:
        mend = "If they are lost, name the newest backup in its place, and then erase the later shoppers again"
        raise ShopError(f"The erasures of {path} cannot be read ({error}). {mend}") from None


def export(folder: Folder, path: str | os.PathLike, format: ExportFormat = "parquet") -> Export:
    """Make a folder of the catalog, events, shown pages, rules and settings, in files that can be imported."""
    if format not in get_args(ExportFormat):
        raise InputError(f"The format must be one of {', '.join(get_args(ExportFormat))}, not {format!r}")
    with _new_folder(path := Path(path).absolute()) as copy, open_tables(folder) as tables:
        tables.commit()  # the folding stands even if the export fails
        exports.write_table([tables.scan_catalog()], copy / f"catalog.{format}")
        for kind in (EVENTS, PAGES):
            exports.write_table(tables.by_file(kind), copy / f"{kind.name}.{format}")
        if tables.manifest.aliases:
            exports.write_table([tables.aliases().lazy().rename(MAPPING)], copy / f"items.{format}")
        rules = folder.log.document(DOCUMENT, Rules)
        (copy / "rules.toml").write_bytes(msgspec.toml.encode(rules))
        _copy_files(list(folder.path.glob("settings.toml")), folder.path, copy)
        manifest, files = tables.manifest, sorted(file.name for file in copy.iterdir())
    events, pages = (sum(part.rows for part in table) for table in (manifest.events, manifest.pages))
    return Export(str(path), files, manifest.catalog.rows if manifest.catalog else 0, events, pages, len(rules.rules))


def import_pages(folder: Folder, path: str | os.PathLike) -> EventsReport:
    """Add those of an export's shown pages that the shop does not have."""
    with open_tables(folder) as tables:
        counts = tables.add_pages(exports.read_pages(Path(path)))
    return EventsReport(counts.added, counts.repeated, counts.erased, expired=counts.expired)


@contextmanager
def _new_folder(path: Path) -> Iterator[Path]:
    """It is open to its owner alone, and gets its name only once it is whole and on the disk."""
    try:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{path} exists already. Name a new folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f"{path.name}.unfinished-", dir=path.parent) as unfinished:
            yield (copy := Path(unfinished))
            flush(*copy.rglob("*"), copy)
            copy.replace(path)
        flush(path.parent)
    except (OSError, pl.exceptions.ComputeError) as error:
        raise ShopError(f"{path}: {error}") from error


def _copy_log(database: Database, path: Path) -> int:
    """Says which position the copy reaches."""
    if isinstance(database, Sqlite):
        database.copy_to(path)
    with closing(Sqlite(path)) as copy:
        if not schema.exists(copy):  # from PostgreSQL it goes row by row
            with database.transaction(frozen=True) as source, copy.transaction(writes=True) as target:
                schema.copy(source, target)
        return ChangeLog(copy).last()


def _copy_files(files: list[Path], root: Path, new_root: Path) -> int:
    """Says how many bytes that took. Snapshots share files by hard links, and so do their copies."""
    copied: dict[tuple[int, int], Path] = {}
    for file in files:
        target, status = new_root / file.relative_to(root), file.stat()
        target.parent.mkdir(parents=True, exist_ok=True)
        if (first := copied.setdefault((status.st_dev, status.st_ino), target)) == target:
            shutil.copy2(file, target)
        else:
            link(first, target)
    return sum(target.stat().st_size for target in copied.values())
