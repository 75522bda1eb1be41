"""Find the pictures to be classified in a table that names them, or holds their pixels."""

import re
from collections.abc import Sequence

import numpy as np

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File, Pixels
from cnnbook.files.listing import entry_on_disk
from cnnbook.files.notes import name_rows
from cnnbook.files.pairing import NameIndex
from cnnbook.files.reading import Card
from cnnbook.files.table_scale import TableScale
from cnnbook.files.tables import columns, named_pictures, pixels
from cnnbook.files.tables.opening import read_table

TABLES = re.compile(r"\.(csv|tsv|xlsx?|ods|jsonl)$", re.I)


def table_pictures(
    path: File, card: Card, keep: Sequence[str], encoding: str | None, sheet: str | None
) -> tuple[Sequence[File | Pixels], list[list[str]], list[str]]:
    """Give each row's picture, each row's cells in the columns to ``keep``, and notes."""
    table = read_table(path, keep, encoding=encoding, sheet=sheet, expected="any table")
    kept = columns.kept_cells(table, keep)
    if (column := pixels.pixel_column(table)) is not None:
        places = [f"{path}, row {row.number}" for row in table.rows]
        values = pixels.read_values(table.cells(column), places)
        return pixels.as_pictures(values, places, scale_for(values, card)), kept, table.notes
    index = NameIndex(named_pictures.nearby_pictures(table))
    if (column := named_pictures.picture_column(table, index)) is None:
        raise InputError(f"This model reads pictures, and {path} names none that is beside it.")
    found = index.find(table.cells(column), entry_on_disk(path))
    if absent := [row.number for row in table.rows if row.cell(column) not in found]:
        raise InputError(f"{path} names no picture that can be found in {name_rows(absent)}.")
    return [found[cell].file for cell in table.cells(column)], kept, table.notes


def scale_for(values: np.ndarray, card: Card | None) -> TableScale | None:
    """Give the scale of a table of pixels: the model's own, or else one that suits the table."""
    if card and card.input_kind != "picture":
        return None  # A digit or a garment is brought to full contrast, so each row has its own.
    if card and card.table_scale:
        return card.table_scale
    return pixels.find_scale(values)
