"""Turn cells that each hold the pixels of a small square picture into pictures."""

from collections.abc import Sequence
from statistics import mode

import numpy as np

from cnnbook.errors import InputError
from cnnbook.files.in_memory import Pixels
from cnnbook.files.table_scale import TableScale
from cnnbook.files.tables.columns import Table
from cnnbook.files.tables.pixel_columns import is_wide, square_shape

USUAL_WHITES = (1, 16, 255)


def pixel_column(table: Table) -> int | None:
    """Find the column whose cells each hold many numbers."""
    for column in range(len(table.header)):
        if any(is_wide(_numbers(row.cell(column))) for row in table.rows[:3]):
            return column
    return None


def read_values(cells: Sequence[str], places: Sequence[str]) -> np.ndarray:
    """Give the numbers in the cells, shaped (cells, numbers). ``places`` name their rows."""
    count = mode(len(_numbers(cell)) for cell in cells[:20])
    if not square_shape(count):
        raise InputError(f"{places[0]} has {count} pixels, which make no square.")
    values = np.empty((len(cells), count), "float32")
    for row, cell in enumerate(cells):
        try:
            values[row] = np.array(_numbers(cell), "float32").reshape(count)
        except ValueError:
            values[row] = np.nan
        if not np.isfinite(values[row]).all():
            raise InputError(f"{places[row]} does not have {count} numbers.")
    return values


def find_scale(values: np.ndarray) -> TableScale:
    """Choose one scale for these rows: a usual one if it holds them, or else their own range."""
    low, high = min(float(values.min()), 0), float(values.max())
    if low == 0:
        high = next((white for white in USUAL_WHITES if high <= white), high)
    return TableScale(low, max(high, low + 1e-6), _are_planes(values[:100]))


def as_pictures(
    values: np.ndarray, places: Sequence[str], scale: TableScale | None
) -> list[Pixels]:
    """Make a picture of each row. Without a ``scale``, each row gets its own."""
    pictures = []
    for row, place in zip(values, places, strict=True):
        low, high, planes = scale or find_scale(row[np.newaxis])
        if high == 255 and row.max() <= 1 and (row % 1).any():
            high = 1  # Fractions are unmistakable.
        if row.max() > high + (high - low):
            raise InputError(
                f"{place} has a pixel of {row.max():g}, but the model was trained on pixels from "
                f"{low:g} to {high:g}."
            )
        pixels = np.rint((row - low) * (255 / (high - low))).clip(0, 255).astype("uint8")
        if planes is None:
            planes = _are_planes(row[np.newaxis])
        pictures.append(Pixels(place, _squares(pixels[np.newaxis], planes)[0]))
    return pictures


def _numbers(cell: str) -> list[str]:
    return cell.strip("[]").replace(",", " ").split()


def _squares(rows: np.ndarray, planes: bool) -> np.ndarray:
    side, channels = square_shape(rows.shape[1]) or (0, 0)
    if planes:
        return np.moveaxis(rows.reshape(-1, channels, side, side), 1, -1)
    return rows.reshape(-1, side, side, channels)


def _are_planes(rows: np.ndarray) -> bool:
    """Tell whether colours come plane by plane. The wrong order gives stripes or tiles."""

    def roughness(planes: bool) -> float:
        pictures = _squares(rows, planes)
        return float(sum(np.abs(np.diff(pictures, axis=axis)).mean() for axis in (1, 2)))

    return roughness(planes=True) < roughness(planes=False)
