"""Files and frames, read into tables. Each outside format has one file here.

`sources` splits bytes into rows. `catalogs` and `logs` then recognise a platform's columns and turn them into ours.
"""

from floorwalker.data.imports import Source
from floorwalker.data.table import Table
from floorwalker.readers import catalogs, logs
from floorwalker.readers.reading import Reading


def read_table(source: Source) -> Table:
    """All of a source's rows, under its own column names. A row that cannot be used is an error."""
    reading = Reading(source, expected=catalogs.HEADERS | logs.COLUMNS)
    return reading.table(catalogs.read_whole(reading))
