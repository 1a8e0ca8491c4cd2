"""From a path, a frame or a list to batches of rows. A file's content decides its format, since names mislead."""

import gzip
import io
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl

from floorwalker.data.errors import InputError
from floorwalker.data.table import Table
from floorwalker.readers.delimited import read_delimited
from floorwalker.readers.excel import read_excel
from floorwalker.readers.google_merchant import read_feed
from floorwalker.readers.json_records import read_json
from floorwalker.readers.limits import check_inflation
from floorwalker.readers.pandas_frames import read_pandas
from floorwalker.readers.parquet import read_parquet
from floorwalker.readers.reading import BATCH, Batch, Reading, Records

# An object at the start, or on a later line. In a quoted CSV cell, its quotes would be doubled.
_JSON = re.compile(rb'\A(?:[\s\[]*\{|\[\s*[\[\]])|\n\{"\w')
_MARKS = b"\xef\xbb\xbf\xff\xfe \t\r\n"  # of byte order, and blanks


def read_batches(reading: Reading) -> Iterator[Batch]:
    source = reading.source
    if isinstance(source, str | os.PathLike):
        with _explained(reading), ExitStack() as files:
            reader, file = _opened(Path(source), files)
            yield from reader(file, reading)
    elif isinstance(source, list | tuple):
        if not all(isinstance(record, Mapping) for record in source):
            raise InputError(f"{reading.name}: expected a list of objects")
        for start in range(0, len(source), BATCH):
            yield Records(records := source[start : start + BATCH], range(start + 1, start + 1 + len(records)))
    elif isinstance(source, pl.LazyFrame | pl.DataFrame):
        frame = source.lazy().collect()
        for start in range(0, max(frame.height, 1), BATCH):
            part = frame.slice(start, BATCH)
            yield Table.of(part, reading.name, range(start + 1, start + 1 + part.height))
    elif hasattr(source, "reset_index") and hasattr(source, "columns"):
        yield read_pandas(source)
    else:
        raise InputError(f"expected a path, a Polars or pandas frame or a list, not {type(source).__name__}")


def _opened(path: Path, files: ExitStack) -> tuple[Callable[[IO[bytes], Reading], Iterator[Batch]], IO[bytes]]:
    file: Any = files.enter_context(path.open("rb"))
    if is_packed := file.peek(2).startswith(b"\x1f\x8b"):
        file = files.enter_context(io.BufferedReader(_Unpacking(file), 2**16))
    start = file.peek(2**12)[: 2**12]
    if start.startswith((b"PAR1", b"PK\x03\x04")):
        if is_packed:  # these formats are read from their end
            stream, file = file, files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(stream, file)
            file.seek(0)
        return read_parquet if start.startswith(b"PAR1") else read_excel, file
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path}: this workbook is in Excel's old format, or has a password. Save it as .xlsx")
    start = start.replace(b"\0", b"").lstrip(_MARKS)  # so that UTF-16 is known too
    return read_feed if start.startswith(b"<") else read_json if _JSON.search(start) else read_delimited, file


class _Unpacking(io.RawIOBase):
    def __init__(self, packed: io.BufferedReader) -> None:
        self._packed, self._file = packed, gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        check_inflation(self._packed.name, self._packed.tell(), self._file.tell())
        return self._file.readinto(buffer)


@contextmanager
def _explained(reading: Reading) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile) as error:
        raise InputError(f"{reading.name}: the file is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"{reading.name}: {error.strerror or error}") from None
    except UnicodeError:
        raise InputError(
            f"{reading.name}: this is not {reading.options.get('encoding', 'UTF-8')} text. Name its encoding, as in "
            "--encoding cp1252 (Excel's CSV in western Europe and the Americas) or --encoding utf-16 (its Unicode text)"
        ) from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{reading.name}: {str(error).partition(chr(10))[0]}") from None
