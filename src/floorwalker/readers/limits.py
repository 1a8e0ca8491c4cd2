"""How much a file may ask of us. Each limit is far above real use."""

from floorwalker.data.errors import InputError

MAX_ROW = 2**24  # characters
MAX_DOCUMENT = 2**28  # characters of JSON that is not one object on each line, and so must be read whole
MAX_WORKBOOK = 2**30  # bytes, unpacked
MAX_CELLS = 50_000_000  # in the rectangle around a sheet's values
# Deflate packs up to a thousand bytes into one. Real files pack a tenth as well, at best.
MAX_INFLATION, INFLATION_FROM = 250, 2**23
PARQUET_TEXT_FROM = 2**30  # bytes: a description may well stand once for a hundred variants


def check_inflation(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(INFLATION_FROM, MAX_INFLATION * packed):
        raise InputError(
            f"{name}: it unpacks to over {MAX_INFLATION} times its size. If that is right, unpack it first"
        )
