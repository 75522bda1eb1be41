"""What every kind of table is read into, and the limits on its size."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File

MAX_BYTES = 100_000_000
MAX_PIXEL_BYTES = 400_000_000
MAX_ROWS = 500_000
MAX_CELLS = 20_000_000
# Stands for a workbook's formula whose result was never stored. No real cell can hold a NUL.
UNCOMPUTED = "\0formula"
# Stands between the items of a list in one cell. In a text it counts as a space.
SEVERAL = " \x1f"
_MANY_NUMBERS = re.compile(rb"(\d[-+.e\d]{0,24}[,; \t]){64}")


class Row(NamedTuple):
    """A row's cells, and its number as a spreadsheet would show it."""

    number: int
    cells: list[str]

    def cell(self, column: int) -> str:
        # Exports of fixed width pad their cells with NULs.
        return self.cells[column].rstrip("\0").strip() if column < len(self.cells) else ""


def read_bytes(path: File, *, may_be_empty: bool = False) -> bytes:
    """Read a table's file, which can be a pipe."""
    try:
        with path.open("rb") as file:
            data = file.read(100_000)
            # Pixels written as numbers take much room, and little of it stays in memory.
            limit = MAX_PIXEL_BYTES if _MANY_NUMBERS.search(data) else MAX_BYTES
            if len(data) == 100_000:
                data += file.read(limit + 1)
    except OSError as error:
        raise OSError(f"Cannot read {path}: {error.strerror}") from error
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 10**6} MB.")
    if not data and not may_be_empty:
        raise InputError(f"{path} is empty.")
    return data


def read_start(path: File, size: int = 4096) -> bytes:
    """Read enough of a file to tell its format. UTF-16's letters come out as ASCII's."""
    try:
        with path.open("rb") as file:
            return file.read(size).replace(b"\0", b"").removeprefix(b"\xff\xfe")
    except (InputError, OSError):
        return b""


def mentions(path: File, patterns: Sequence[re.Pattern[bytes]]) -> bool:
    """Tell whether a file holds all of some patterns, without parsing it."""
    data = read_start(path, MAX_PIXEL_BYTES)
    return all(pattern.search(data) for pattern in patterns)


def check_size(path: object, *, rows: int = 0, cells: int = 0) -> None:
    """Refuse a table that has too many rows or cells."""
    if rows > MAX_ROWS or cells > MAX_CELLS:
        limit = f"{MAX_ROWS:,} rows" if rows > MAX_ROWS else f"{MAX_CELLS:,} cells"
        raise InputError(f"{path} has more than the limit of {limit}.")


def number_rows(path: File, rows: Iterable[list[str]]) -> Iterator[Row]:
    """Give the rows that are not empty, and stop at the first that passes a limit."""
    count = widest = 0
    for number, cells in enumerate(rows, 1):
        if any(map(str.strip, cells)):
            count, widest = count + 1, max(widest, len(cells))
            # The header does not count towards the cells.
            check_size(path, rows=count, cells=(count - 1) * widest)
            yield Row(number, cells)
