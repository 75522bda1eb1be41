"""A table of pictures' names and their labels."""

from collections import defaultdict
from dataclasses import replace

from cnnbook.errors import InputError
from cnnbook.files import parts, table_sources
from cnnbook.files.entries import Entry
from cnnbook.files.labels import fold
from cnnbook.files.listing import Listing
from cnnbook.files.notes import name_rows, name_some
from cnnbook.files.picture_parts import parts_of
from cnnbook.files.reading import Example, Format, Options, Reading
from cnnbook.files.table_sources import TableRow, table_of
from cnnbook.files.tables.columns import Table
from cnnbook.files.tables.named_pictures import nearby_pictures, picture_column

BOX_COLUMNS = {"xmin", "x_min", "x1", "bbox", "encodedpixels"}


def find(listing: Listing, options: Options) -> str | None:
    entries = _tables(_with_pictures(listing, options), options)
    return f"labels in a table ({name_some(entry.name for entry in entries)})" if entries else None


def read(listing: Listing, options: Options) -> Reading:
    listing, reading = _with_pictures(listing, options), Reading()
    entries = _tables(listing, options)
    entries = table_sources.in_the_split(entries, options.split) or entries

    def input_columns(table: Table) -> list[int]:
        titles = {fold(title).rpartition(".")[2] for title in table.header}
        if titles & BOX_COLUMNS and options.task is None:
            raise InputError(
                f"{table.path} holds boxes or masks, which are read only from annotation files. "
                "To train on its labels as the pictures' classes, give --task classification."
            )
        return [picture_column(table, listing.index) or 0]

    by_table = defaultdict(list)
    for row in table_sources.table_rows(
        entries, input_columns, "picture", listing, options, reading
    ):
        by_table[row.entry].append(row)
    pairs = [pair for rows in by_table.values() for pair in _with_files(rows, listing, reading)]

    # Unless the tables say otherwise, the pictures' folders are the split.
    is_split = parts.is_split({row.part for row, _ in pairs}, options.split)
    in_folders = {} if is_split else parts_of([picture for _, picture in pairs], listing, options)
    for row, picture in pairs:
        part = in_folders.get(picture, row.part)
        reading.examples.append(Example(picture.file, row.label, f"{picture} ({row})", part))
    _keep_one_label_each(reading, options)
    return reading


def _with_pictures(listing: Listing, options: Options) -> Listing:
    """For a table that is given alone, look for the pictures round it."""
    if not listing.is_one_file:
        return listing
    return replace(listing, pictures=nearby_pictures(table_of(listing.others[0], listing, options)))


def _tables(listing: Listing, options: Options) -> list[Entry]:
    """List the tables that name some of the pictures, and have another column."""
    entries = table_sources.table_files(listing) if listing.pictures else []
    if len(entries) > table_sources.MOST_TABLES:
        entries = [entry for entry in entries if entry.suffix not in (".txt", ".json")]
    found = []
    for entry in entries:
        table = table_sources.table_if_any(entry, listing, options)
        if table and _may_label_pictures(table, listing):
            found.append(entry)
    return found


def _may_label_pictures(table: Table, listing: Listing) -> bool:
    """Tell whether a table names pictures, and holds something else too."""
    cells = filter(None, table.rows[0].cells) if table.rows else []
    has_more = len(table.header) > 1 and not all("/" in c and listing.index.knows(c) for c in cells)
    return has_more and picture_column(table, listing.index) is not None


def _with_files(
    rows: list[TableRow], listing: Listing, reading: Reading
) -> list[tuple[TableRow, Entry]]:
    """Pair one table's rows with their pictures, and name the rows whose picture is missing."""
    table = rows[0].entry
    pictures = listing.index.find((row.cell for row in rows), table)
    if absent := [row for row in rows if row.cell not in pictures]:
        numbers = name_rows([row.number for row in absent])
        names = name_some((row.cell for row in absent), 20)
        reading.missing.append(
            f"Left out because the picture is missing: {table}, {numbers}: {names}"
        )
    return [(row, pictures[row.cell]) for row in rows if row.cell in pictures]


def _keep_one_label_each(reading: Reading, options: Options) -> None:
    """Merge the rows that name one picture in one part, and leave out those that disagree."""
    rows: dict[object, dict[str, Example]] = defaultdict(dict)
    for example in reading.examples:
        key = example.input, parts.role(example.part, options.split)
        rows[key].setdefault(fold(str(example.target)), example)
    firsts = [example for own in rows.values() for example in own.values()]
    torn = [list(own.values()) for own in rows.values() if len(own) > 1]
    if len(torn) > len(rows) / 10:
        one, other, *_ = torn[0]
        raise InputError(
            f"{one.place} is {one.target!r}, but {other.place} is {other.target!r}. Many pictures "
            "have several labels, and a model gives just one."
        )
    reading.keep(set(firsts).__contains__, "for repeating an earlier row")
    disputed = {example for examples in torn for example in examples}
    reading.keep(lambda example: example not in disputed, "for having several labels")


FORMAT = Format(
    name="picture-table",
    labels_in="table",
    inputs="picture",
    tasks=("classification",),
    needs="a table with the names of pictures in one column, and their labels in another",
    find=find,
    read=read,
)
