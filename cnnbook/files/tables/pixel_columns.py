"""Join the many columns of a table of pixels, such as MNIST's CSV files, into one."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cnnbook.errors import InputError
from cnnbook.files.folders import natural
from cnnbook.files.in_memory import File

FEWEST = 64
# The most columns that there may be beside the pixels.
OTHERS = 4
_NUMBER = re.compile(r"\s*-?\d+([.,]\d*)?([eE][-+]?\d+)?\s*")


def is_wide(cells: Sequence[str]) -> bool:
    """Tell whether a row has enough numbers to be a picture."""
    numbers = sum(map(bool, map(_NUMBER.fullmatch, cells)))
    return numbers >= max(FEWEST, len(cells) - cells.count("") - OTHERS)


def join_pixels(
    path: File, rows: Iterable[list[str]], sample: list[list[str]], label: str | None
) -> Iterator[list[str]]:
    """Join each row's pixels into one cell, which makes an ordinary narrow table.

    ``sample`` has the first rows, and others from all through the table.
    """
    width = Counter(map(len, filter(is_wide, sample))).most_common(1)[0][0]
    # A spreadsheet pads a title and an empty row with empty cells.
    sample = [row for row in sample if len(row) == width and _is_filled(row)]
    header = sample[0] if _is_header(sample[0]) else None
    start, stop = _pixel_columns(path, header, [row for row in sample if row != header], label)
    order = sorted(range(start, stop), key=lambda c: natural(header[c]) if header else c)
    for number, cells in enumerate(rows, 1):
        if len(cells) == width and _is_filled(cells):
            joined = " ".join([cells[c] or "?" for c in order]).replace(",", ".")
            yield [*cells[:start], "pixels" if cells == header else joined, *cells[stop:]]
        elif len(cells) > FEWEST / 2 and _is_filled(cells):
            raise InputError(f"{path}, row {number} has {len(cells)} cells, and most have {width}.")
        else:
            yield cells[:1]


def _is_header(cells: list[str]) -> bool:
    """Tell whether a row holds names, or counts its columns from about 0."""
    middle = cells[OTHERS:-OTHERS]
    counts = [list(map(str, range(start, start + len(middle)))) for start in range(OTHERS + 2)]
    return middle in counts or not is_wide(cells)


def _pixel_columns(
    path: File, header: list[str] | None, rows: list[list[str]], label: str | None
) -> tuple[int, int]:
    width = len(rows[0])
    # Pixels are numbers, under names that differ only in their figures.
    numbers = np.array([[_number(cell) for cell in row] for row in rows])
    shapes = [re.sub(r"\d+", "0", title) for title in header or [""] * width]
    kinds = list(zip(shapes, np.isfinite(numbers).mean(axis=0) > 0.5, strict=True))
    usual = Counter(kinds).most_common(1)[0][0]
    start, stop = kinds.index(usual), width - kinds[::-1].index(usual)
    if square_shape(stop - start):
        return start, stop
    if not square_shape(stop - start - 1):
        raise InputError(
            f"{path} has {stop - start} columns of numbers, which cannot be a label and the pixels "
            "of a square picture."
        )

    def is_label(column: int, neighbour: int) -> bool:
        if label:
            return label == str(column + 1)
        # A corner pixel hardly varies, or varies with the pixel beside it.
        own, other = np.nan_to_num(numbers[:, [column, neighbour]].T)
        varies = max(Counter(own).values()) < 0.95 * len(own)
        return varies and (not other.std() or np.corrcoef(own, other)[0, 1] < 0.6)

    first, last = is_label(start, start + 1), is_label(stop - 1, stop - 2)
    if first == last:
        raise InputError(
            f"{path}: the labels could be in column {start + 1} or {stop}. Choose with --label."
        )
    return (start + 1, stop) if first else (start, stop - 1)


def _is_filled(cells: list[str]) -> bool:
    return 2 * cells.count("") < len(cells)


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan


def square_shape(count: int) -> tuple[int, int] | None:
    """Give the side and the number of channels of a square picture of so many values."""
    sides = {channels: math.isqrt(count // channels) for channels in (1, 3)}
    return next(((side, c) for c, side in sides.items() if c * side**2 == count), None)
