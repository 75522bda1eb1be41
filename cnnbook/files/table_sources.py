"""What the formats of tables share: which of a source's files are tables, and their parts."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cnnbook.errors import InputError
from cnnbook.files import parts
from cnnbook.files.entries import Entry
from cnnbook.files.labels import fold
from cnnbook.files.listing import Listing
from cnnbook.files.notes import name_places, name_rows
from cnnbook.files.reading import Options, Reading
from cnnbook.files.tables import labelled
from cnnbook.files.tables.columns import Table, listed, repeating_columns
from cnnbook.files.tables.opening import read_table

TABLES = re.compile(r"\.(csv|tsv|xlsx?|ods|jsonl?|ndjson|txt|train|test|valid)")
# Files that come with a data set and hold no examples.
EXTRAS = re.compile(r"readme|licen[cs]e|citation|submission|dataset[-_](info|meta|dict)", re.I)
# With more of them than this, files are notes on single things, and no tables.
MOST_TABLES = 20
SPLIT_COLUMNS = {"split", "set", "subset", "data set", "partition", "usage"}


class TableRow(NamedTuple):
    """A row's input and label, the table that it is in, and its part in the source's split."""

    entry: Entry
    number: int
    cell: str
    label: str
    part: str

    def __str__(self) -> str:
        return f"{self.entry}, row {self.number}"


def table_files(listing: Listing) -> list[Entry]:
    """List the files that could be tables of examples, and are no note on one picture."""
    if listing.is_one_file:
        return listing.others
    notes = {*listing.beside_pictures(".txt"), *listing.beside_pictures(".json")}
    files = [entry for entry in listing.others if TABLES.fullmatch(entry.suffix)]
    return [entry for entry in files if entry not in notes and not EXTRAS.search(entry.stem)]


def table_of(entry: Entry, listing: Listing, options: Options) -> Table:
    """Read a file as a table, once."""
    if entry not in listing.tables:
        listing.tables[entry] = read_table(
            entry.file,
            listed(options.text),
            label=options.label,
            encoding=options.encoding,
            sheet=options.sheet,
        )
    return listing.tables[entry]


def table_if_any(entry: Entry, listing: Listing, options: Options) -> Table | None:
    """Read a table. A folder often has notes and settings too, and those give None."""
    try:
        return table_of(entry, listing, options)
    except InputError as error:
        if listing.is_one_file:
            raise
        listing.problems[entry] = str(error)
        return None


def first_table(listing: Listing, options: Options) -> Table | None:
    """Read the table that would be trained on, to see what it holds."""
    files = table_files(listing)
    if not 0 < len(files) <= MOST_TABLES:
        return None
    # A .txt or .json file is the likeliest to be something else.
    files.sort(key=lambda entry: entry.suffix in (".txt", ".json"))
    return table_if_any((in_the_split(files, options.split) or files)[0], listing, options)


def part_of(entry: Entry, split: parts.Split) -> str:
    """Name the part that a table is for: by its own name, or else by a folder's."""
    names = [entry.name, *reversed(entry.folders)]
    return next((name for name in names if parts.role(name, split)), "")


def in_the_split(entries: Sequence[Entry], split: parts.Split) -> list[Entry]:
    """Give the tables that are parts of a split, the training part first, if there is a split."""
    split = None if split == "none" else split
    roles = {entry: parts.role(part_of(entry, split), split) for entry in entries}
    if len(entries) < 2 or "train" not in roles.values():
        return []
    return sorted(filter(roles.get, entries), key=lambda entry: roles[entry] != "train")


def only_tables(listing: Listing, options: Options) -> list[Entry]:
    """Give the source's one table, or those of its split."""
    files = table_files(listing)
    chosen = in_the_split(files, options.split)
    if len(files) > 1 and not chosen:
        raise InputError(
            f"{listing.source} holds several tables: {name_places(files)}. Give one of them, or "
            "name two with --split TRAIN,TEST."
        )
    return chosen or files


def table_rows(
    entries: Sequence[Entry],
    input_columns: Callable[[Table], list[int]],
    what: str,
    listing: Listing,
    options: Options,
    reading: Reading,
) -> Iterator[TableRow]:
    """Yield the labelled rows of some tables. ``input_columns`` finds each one's ``what``."""
    are_classes = options.task == "classification"
    first: tuple[Table, list[str]] | None = None
    for entry in entries:
        table = table_of(entry, listing, options)
        table = table._replace(notes=list(table.notes))
        table_part = part_of(entry, options.split) if len(entries) > 1 else ""
        if first and _lacks_labels(table, *first):
            reading.leave_out([entry], "for having no column of labels")
            continue
        table, row_parts = _take_split_column(table, options)
        label = options.label or _same_label_column(table, first)
        rows, headers = labelled.labelled_rows(
            table, input_columns(table), label, what, are_classes=are_classes
        )
        if not are_classes:
            labelled.check_are_classes(table, [row.label for row in rows], headers[0])
        first = first or (table, headers)
        reading.notes += table.notes
        reading.accounted.add(entry)
        for number, cell, name in rows:
            yield TableRow(entry, number, cell, name, row_parts.get(number, table_part))


def _lacks_labels(table: Table, first: Table, headers: list[str]) -> bool:
    """Tell whether a later table is the first one less its labels, as a competition's test is."""
    has_them = any(headers) and set(map(fold, headers)) <= set(map(fold, table.header))
    if has_them:
        return False
    if len(table.header) < len(first.header):
        return True
    return any(headers) and not repeating_columns(table, besides=[])


def _same_label_column(table: Table, first: tuple[Table, list[str]] | None) -> str | None:
    if first is None:
        return None
    header, *more = first[1]
    if more:
        return labelled.ONE_HOT
    return header if header and header in table.header else None


def _take_split_column(table: Table, options: Options) -> tuple[Table, dict[int, str]]:
    """Give each row's part, if a column names it, and the table with that column ignored."""
    for column, title in enumerate(table.header):
        is_label = fold(options.label or "") in (fold(title), str(column + 1))
        if fold(title) not in SPLIT_COLUMNS or is_label:
            continue
        cells = {row.number: row.cell(column) for row in table.rows}
        filled = list(filter(None, cells.values()))
        with_roles = [
            cell for cell in filled if parts.role(cell) or parts.role(cell, options.split)
        ]
        if len(with_roles) > len(filled) / 2:
            empty = [number for number, cell in cells.items() if not cell]
            if empty and options.split is None:
                table.notes.append(f"Trained on, though {title!r} is empty: {name_rows(empty)}.")
                cells |= dict.fromkeys(empty, "train")
            return table.without(column), cells
    return table, {}
