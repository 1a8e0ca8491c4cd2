"""Look over a workbook's XML before the library loads it: a few bytes can ask for all the memory there is."""

import io
import re
import zipfile
from typing import IO

from floorwalker.data.errors import InputError
from floorwalker.readers.limits import MAX_CELLS, MAX_WORKBOOK, check_inflation

_FILLED_CELL = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]{0,500}+(?<!/)>""")
_UNPLACED_CELL = re.compile(rb"[<:]c(?:[>/]|\s(?![^<>]{0,500}?\br\s*=))")  # it comes after the one before
_ROW_NUMBER = re.compile(rb"""\br\s*=\s*["'](\d{1,10})["']""")
_SHARED_TEXT = re.compile(rb"""\bt=["']s["'][^<>]{0,500}+>\s*+<[\w:]{1,20}>(\d{1,10})<""")
_ERROR_CELL = re.compile(rb'(<c [^<>]{0,100}\bt=)"e"')


def checked_copy(file: IO[bytes], name: str) -> bytes:
    """It holds only what was checked. An error such as #REF! is text in it, since the library would read no value."""
    content = io.BytesIO()
    try:
        with zipfile.ZipFile(file) as archive, zipfile.ZipFile(content, "w") as copy:
            parts = _parts(archive, name)
            texts = [len(text) for text in re.split(rb"</(?:\w+:)?si>", parts.get("xl/sharedStrings.xml", b""))]
            for path, xml in parts.items():
                if _rectangle(xml) > MAX_CELLS:
                    raise InputError(f"{name}: a sheet spans more than {MAX_CELLS:,} cells. Clear the stray ones")
                if sum(texts[min(int(cell[1]), len(texts) - 1)] for cell in _SHARED_TEXT.finditer(xml)) > MAX_WORKBOOK:
                    raise InputError(f"{name}: a sheet has more than {MAX_WORKBOOK:,} bytes of text. Save it as CSV")
                copy.writestr(path, _ERROR_CELL.sub(rb'\1"str"', xml) if b't="e"' in xml else xml)
    except (NotImplementedError, RuntimeError, UnicodeError) as error:  # of zipfile, for what it cannot unpack
        raise zipfile.BadZipFile(error) from None
    return content.getvalue()


def _parts(archive: zipfile.ZipFile, name: str) -> dict[str, bytes]:
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"{name}: this archive is not an .xlsx workbook. Unpack it, or save it as .xlsx or CSV")
    parts = [part for part in archive.infolist() if not part.filename.startswith("xl/media/")]
    check_inflation(name, sum(part.compress_size for part in parts), size := sum(part.file_size for part in parts))
    if size > MAX_WORKBOOK:
        raise InputError(f"{name}: it unpacks to more than {MAX_WORKBOOK:,} bytes. Save it as CSV")
    return {part.filename: archive.open(part).read(part.file_size) for part in parts}


def _rectangle(xml: bytes) -> int:
    """A sheet is loaded with every cell up to its last row and column of values."""
    letters, height = set(), 0
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        height = max(height, int(cell[2]))
    widths = (sum((letter & 31) * 26**place for place, letter in enumerate(reversed(word))) for word in letters)
    width = max(widths, default=0)
    if _UNPLACED_CELL.search(xml):
        rows = xml.split(b"row>")
        width += max(row.count(b"<c") + row.count(b":c") for row in rows)
        height = max([height, len(rows), *map(int, _ROW_NUMBER.findall(xml))])
    return width * height
