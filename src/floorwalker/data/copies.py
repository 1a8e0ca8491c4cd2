"""What a backup, a restore, an export and a move to shared storage report."""

from typing import Literal

import msgspec

ExportFormat = Literal["parquet", "jsonl", "csv"]


class Backup(msgspec.Struct):
    path: str
    bytes: int
    position: int  # of the last change that it holds


class Restored(msgspec.Struct):
    path: str
    removed: int  # rows of shoppers who were erased after the backup was made


class Export(msgspec.Struct):
    path: str
    files: list[str]
    variants: int
    events: int
    pages: int
    rules: int


class Sharing(msgspec.Struct):
    database: str  # without its password
    files: str
    bytes: int  # of the files that were copied there
