"""A text file, taken in blocks of whole lines."""

import io
from typing import IO

from floorwalker.data.errors import InputError
from floorwalker.readers.limits import MAX_ROW
from floorwalker.readers.reading import Reading


class Lines:
    def __init__(self, file: IO[bytes], reading: Reading) -> None:
        self._name = reading.name
        self.text = io.TextIOWrapper(file, reading.options.get("encoding", "utf-8"), newline="")

    def first(self, size: int) -> str:
        """The start of the file, which may end in the middle of a line."""
        start = self.text.read(size).lstrip("\ufeff")
        if start[:100].count("\0") > len(start[:100]) / 4:  # UTF-16 without its mark passes for UTF-8
            raise UnicodeError
        return start

    def line(self) -> str:
        if len(line := self.text.readline(MAX_ROW)) >= MAX_ROW:
            raise InputError(f"{self._name}: a line is longer than {MAX_ROW:,} characters")
        return line

    def block(self, size: int) -> str:
        return self.text.read(size) + self.line()


def split(block: str) -> list[str]:
    """Unlike `str.splitlines`, at line ends alone."""
    return io.StringIO(block, newline="").readlines()
