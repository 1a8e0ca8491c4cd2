"""The ways in which people and spreadsheets write numbers, flags and times.

Each reader takes a column of text and gives null where it cannot read a cell. It never guesses: a cell that
the rest of its column does not settle is reported as ambiguous.
"""

from dataclasses import dataclass, field

import polars as pl

_SIGN = r"[\p{Sc}--¢]|[A-Z]{3}|(?:kr|Rs|Fr|руб)\.?|zł|Kč|Ft|lei|TL|грн|円|元|원"  # 99¢ is not 99
_CURRENCY = rf"^(?:[A-Z]{{1,2}}[$¥£]|{_SIGN})\s*|(?:[.,][-–])?\s*(?:{_SIGN})?$"  # 12,- is a round price
_GROUP_SPACE = r"(\d)[\s'’](\d{3})"
_POINT_DECIMAL = r"^[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$"
_COMMA_DECIMAL = r"^[-+]?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?$"

# Excel writes true and false in its own language. What can be ordered is in stock.
_TRUE = "true|t|yes|y|wahr|vrai|verdadero|vero|waar|in stock|in_stock|instock|available|preorder|backorder|onbackorder"
_FALSE = "false|f|no|n|falsch|faux|falso|onwaar|out of stock|out_of_stock|outofstock|sold out|unavailable"
_FLAGS = dict.fromkeys(_TRUE.split("|"), True) | dict.fromkeys(_FALSE.split("|"), False)

_CLOCKS = [" %H:%M:%S%.f", " %H:%M:%S%.f%#z", " %H:%M", " %H:%M%#z", " %I:%M:%S %p", " %I:%M %p", ""]
_CALENDARS = ["%Y-%m-%d", "%d-%B-%Y", "%B-%d-%Y"]
_IN_ORDER = {"day-first": ["%d-%m-%Y", "%d-%m-%y"], "month-first": ["%m-%d-%Y", "%m-%d-%y"]}
_ZONED = r"(?:Z|UTC|GMT|:\d\d(?:\.\d+)? ?[-+]\d\d(?::?\d\d)?)$"
_EARLIEST = 631_152_000  # seconds, or 1990: an earlier "time" counts something else, or has a two-digit year


@dataclass
class Spelling:
    """How one file writes its cells: what we were told, and what its columns have shown in the batches so far."""

    dates: str | None = None
    decimal: str | None = None
    time_zone: str | None = None
    shown: dict[str, set[str]] = field(default_factory=dict)  # by column, the ways in which alone some cell is read
    padded: set[str] = field(default_factory=set)  # the columns of ids that have 42.0 for 42

    def settle(self, readings: dict[str, pl.Series], told: str | None = None) -> tuple[pl.Series, pl.Series]:
        """Choose between two readings of a column by the cells that only one of them can read, or else as `told`."""
        (first, one), (second, other) = readings.items()
        shown = self.shown.setdefault(one.name, set())
        if (one.is_not_null() & other.is_null()).any():
            shown.add(first)
        if (other.is_not_null() & one.is_null()).any():
            shown.add(second)
        chosen = min(shown) if len(shown) == 1 else told
        values = other.fill_null(one) if chosen == second else one.fill_null(other)
        return values, (one != other).fill_null(False) & (chosen is None)


def read_numbers(cells: pl.Series, large: bool, spelling: Spelling) -> tuple[pl.Series, pl.Series]:
    """The numbers, and which cells are ambiguous. Currency signs and either decimal mark are allowed.

    Where values may be `large`, as prices are, even a bare 1.299 needs another cell to settle it.
    """
    plain = cells.cast(pl.Float64, strict=False)
    if plain.null_count() == cells.null_count() and spelling.decimal != ",":
        if not (large and cells.str.contains(".", literal=True).any()):
            return plain, pl.Series([False])
        if not cells.str.contains(r"\.\d{3}$").any():
            spelling.shown.setdefault(cells.name, set()).add(".")
            return plain, pl.Series([False])
    bare = cells.str.normalize("NFKC").str.replace_all(_CURRENCY, "").str.replace_all(_GROUP_SPACE, "$1$2")
    bare = bare.str.replace_all(_GROUP_SPACE, "$1$2")  # matches cannot overlap, as in "1 234 567"
    by_point = _where(bare, _POINT_DECIMAL).str.replace_all(",", "")
    by_comma = _where(bare, _COMMA_DECIMAL).str.replace_all(r"\.", "").str.replace(",", ".")
    readings = {".": by_point.cast(pl.Float64, strict=False), ",": by_comma.cast(pl.Float64, strict=False)}
    return spelling.settle(readings, spelling.decimal)


def read_flags(cells: pl.Series) -> pl.Series:
    """True and false in words, or a count that is or is not above zero."""
    cells = cells.str.normalize("NFKC")
    in_words = cells.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    return in_words.fill_null(cells.cast(pl.Float64, strict=False) > 0)


def read_times(cells: pl.Series, spelling: Spelling) -> tuple[pl.Series, pl.Series]:
    """The instants in UTC, and which cells are ambiguous."""
    is_count = cells.str.contains(r"^[0-9]+(?:\.[0-9]+)?$")  # not 1.75E+12, which a spreadsheet has rounded
    times, ambiguous = _read_dates(cells.set(is_count, None), spelling)
    if spelling.time_zone:
        times = times.zip_with(cells.str.contains(_ZONED), from_zone(times, spelling.time_zone))
    if is_count.any():
        times = times.fill_null(read_epochs(cells.set(~is_count, None).cast(pl.Float64)))
    return times, ambiguous


def _read_dates(cells: pl.Series, spelling: Spelling) -> tuple[pl.Series, pl.Series]:
    tidy = cells.str.replace(r"(\d)T(\d)", "$1 $2").str.replace(r"\s*(?:Z|UTC|GMT)$", "")
    times = _parse(tidy, _CALENDARS[:1])
    if times.null_count() == cells.null_count():
        return times, pl.Series([False])
    tidy = tidy.set(times.is_not_null(), None).str.normalize("NFKC")
    tidy = tidy.str.replace(r"^(?:[A-Za-z]{3,9}, )?(\w+)(?:\. ?|[/ -])(\w+)(?:[.,] ?|[/ -])(\d+),?", "$1-$2-$3")
    times = times.fill_null(_parse(tidy, _CALENDARS))
    if spelling.dates:
        return times.fill_null(_parse(tidy, _IN_ORDER[spelling.dates])), pl.Series([False])
    undotted = tidy.set(cells.str.contains(r"^\d+\."), None)  # 1.2.2025 is February
    readings = {"day-first": _parse(tidy, ["%d-%m-%Y"]), "month-first": _parse(undotted, ["%m-%d-%Y"])}
    numeric, ambiguous = spelling.settle(readings)
    # No other cell can settle 25/06/15, whose year may even come first.
    return times.fill_null(numeric), ambiguous | tidy.str.contains(r"^\d\d?-\d\d?-\d\d(?: |$)").fill_null(False)


def from_zone(times: pl.Series, zone: str) -> pl.Series:
    """Local times in UTC. The hour that clocks repeat in autumn is read as its first time round."""
    return times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").dt.epoch("us").cast(times.dtype)


def read_epochs(counts: pl.Series) -> pl.Series:
    """Seconds since 1970, or thousandths of them down to nanoseconds: their ranges do not overlap."""
    count = pl.first()
    unit = ((count / _EARLIEST).log10() // 3).clip(upper_bound=3)
    micros = pl.when(count >= _EARLIEST).then((count * 1000.0 ** (2 - unit)).round())
    return counts.to_frame().select(micros.cast(pl.Int64, strict=False).cast(pl.Datetime("us"))).to_series()


def _where(cells: pl.Series, pattern: str) -> pl.Series:
    return cells.str.extract(pattern, 0)


def _parse(cells: pl.Series, calendars: list[str]) -> pl.Series:
    times = cells.clear(len(cells)).cast(pl.Int64)
    for layout in (calendar + clock for calendar in calendars for clock in _CLOCKS):
        if cells.null_count() == len(cells):
            break
        parsed = cells.str.to_datetime(layout, time_unit="us", strict=False).dt.epoch("us")
        times = times.fill_null(parsed.set(parsed < _EARLIEST * 10**6, None))
        cells = cells.set(times.is_not_null(), None)
    return times.cast(pl.Datetime("us"))
