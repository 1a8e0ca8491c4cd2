"""JSON Lines: one object on each line."""

from pathlib import Path

import msgspec

from floorwalker.data.errors import InputError
from floorwalker.data.table import Table


def read_json_lines(path: Path) -> Table:
    decode = msgspec.json.Decoder(dict).decode
    records = []
    with path.open(encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            try:
                records.append(decode(line) if line.strip() else {})  # an empty line keeps its row number
            except (msgspec.DecodeError, RecursionError) as error:
                mend = "Write null for NaN" if ": NaN" in line else "Put one on each line"
                raise InputError(f"{path}, row {number}: this is not one JSON object ({error}). {mend}") from None
    return Table.of_records(records, str(path))
