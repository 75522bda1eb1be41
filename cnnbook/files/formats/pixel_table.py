"""A table with a label and a picture's pixels in each row, as MNIST's CSV files have."""

from dataclasses import replace

from cnnbook.errors import InputError
from cnnbook.files import table_sources
from cnnbook.files.listing import Listing
from cnnbook.files.reading import Example, Format, Options, Reading
from cnnbook.files.tables import pixels
from cnnbook.files.tables.columns import Table
from cnnbook.files.unlabelled import scale_for


def find(listing: Listing, options: Options) -> str | None:
    table = table_sources.first_table(listing, options)
    if table is None or pixels.pixel_column(table) is None:
        return None
    return f"pixels in a table ({table.path})"


def read(listing: Listing, options: Options) -> Reading:
    reading, entries = Reading(), table_sources.only_tables(listing, options)
    # The pixels are one column by now, so a number for a column after them no longer holds.
    width = len(table_sources.table_of(entries[0], listing, options).header) if entries else 0
    if options.label and options.label.isdecimal() and int(options.label) > width:
        options = replace(options, label=None)
    rows = list(
        table_sources.table_rows(entries, _input_columns, "picture", listing, options, reading)
    )
    if not rows:
        return reading
    places = list(map(str, rows))
    values = pixels.read_values([row.cell for row in rows], places)
    scale = reading.table_scale = scale_for(values, options.card)
    if scale is not None:
        reading.notes.append(f"Took each row as a picture, from {scale.low:g} to {scale.high:g}.")
    for row, picture in zip(rows, pixels.as_pictures(values, places, scale), strict=True):
        place = row.number if len(entries) == 1 else str(row)
        reading.examples.append(Example(picture, row.label, place, row.part))
    return reading


def _input_columns(table: Table) -> list[int]:
    column = pixels.pixel_column(table)
    if column is None:
        raise InputError(f"{table.path} has no pixels in its rows.")
    return [column]


FORMAT = Format(
    name="pixel-table",
    labels_in="table",
    inputs="picture",
    tasks=("classification",),
    needs="a table with a label and the pixels of a square picture in each row",
    find=find,
    read=read,
)
