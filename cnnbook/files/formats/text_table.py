"""A table with a column of texts and one of labels."""

from cnnbook.errors import InputError
from cnnbook.files import table_sources
from cnnbook.files.listing import Listing
from cnnbook.files.reading import Example, Format, Options, Reading
from cnnbook.files.tables import columns, named_pictures
from cnnbook.files.tables.columns import Table


def find(listing: Listing, options: Options) -> str | None:
    files = table_sources.table_files(listing)
    # Where there is nothing but tables, reading one will say what it lacks.
    if 0 < len(files) <= table_sources.MOST_TABLES and (options.text or not listing.pictures):
        return f"texts in a table ({files[0].name})"
    table = table_sources.first_table(listing, options)
    return f"texts in a table ({table.path})" if table and named_pictures.has_texts(table) else None


def read(listing: Listing, options: Options) -> Reading:
    reading, entries = Reading(), table_sources.only_tables(listing, options)

    def input_columns(table: Table) -> list[int]:
        if not (options.text or options.card) and (name := named_pictures.first_name(table)):
            raise InputError(
                f"{table.path} names pictures, such as {name!r}, but none of them is beside it or "
                "in a folder there. To train on the names as texts, name their column with --text."
            )
        usual = options.card.text_column if options.card else None
        found = columns.text_columns(
            table, options.text, options.label, usual or reading.text_column
        )
        reading.text_column = reading.text_column or columns.headers_to_keep(
            table, found, options.text
        )
        return found

    for row in table_sources.table_rows(entries, input_columns, "text", listing, options, reading):
        place = row.number if len(entries) == 1 else str(row)
        reading.examples.append(Example(row.cell, row.label, place, row.part))
    return reading


FORMAT = Format(
    name="text-table",
    labels_in="table",
    inputs="text",
    tasks=("classification",),
    needs="a table with a column of texts and one of labels",
    find=find,
    read=read,
)
