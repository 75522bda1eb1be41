"""Tell whether a table says the same as a source's class folders, so that there is no question."""

from collections.abc import Collection

from cnnbook.files import parts
from cnnbook.files.entries import Entry
from cnnbook.files.labels import fold
from cnnbook.files.listing import Listing
from cnnbook.files.reading import Options, Reading
from cnnbook.files.tables.columns import Table
from cnnbook.files.tables.named_pictures import picture_column

AGREED = "The folders and the table give the same classes."


def readings_agree(folders: Reading, table: Reading) -> bool:
    """Tell whether two readings sort their common examples alike, under whatever names."""
    classes = _classes(folders)
    common = [example for example in table.examples if example.input in classes]
    return _are_one_to_one({(classes[each.input], fold(str(each.target))) for each in common})


def tables_repeat(folders: Reading, listing: Listing) -> bool:
    """Tell whether each table is about one class, or has a column that gives the classes."""
    classes = _classes(folders)
    return all(_repeats(entry, table, classes, listing) for entry, table in listing.tables.items())


def says_more(table: Reading, folders: Reading, options: Options) -> bool:
    """Tell whether only the table has a split, which must not be lost."""
    splits = [{example.part for example in each.examples} for each in (table, folders)]
    return parts.is_split(splits[0], options.split) and not parts.is_split(splits[1], options.split)


def with_folder_names(table: Reading, folders: Reading) -> Reading:
    """Call a table's classes as the folders do, since a table often has only their numbers."""
    in_folder = {example.input: example.target for example in folders.examples}
    names = {e.target: in_folder[e.input] for e in table.examples if e.input in in_folder}
    table.examples = [e._replace(target=names.get(e.target, e.target)) for e in table.examples]
    table.notes.append(AGREED)
    return table


def with_table_noted(folders: Reading, table: Reading, listing: Listing) -> Reading:
    folders.accounted |= table.accounted.intersection(listing.others)
    folders.missing += table.missing
    folders.notes.append(AGREED)
    return folders


def _repeats(entry: Entry, table: Table, classes: dict[object, str], listing: Listing) -> bool:
    names = picture_column(table, listing.index)
    if names is None:
        return True  # It is not about the pictures.
    pictures = listing.index.find(table.cells(names), entry)
    rows = [row for row in table.rows if row.cell(names) in pictures]
    found = [classes.get(pictures[row.cell(names)].file, "") for row in rows]
    if not all(found):
        return False  # It labels pictures that the folders do not.
    if len(set(found)) == 1:
        return len(listing.tables) > 1
    columns = ([row.cell(column) for row in rows] for column in range(len(table.header)))
    return any(_are_one_to_one(set(zip(found, cells, strict=True))) for cells in columns)


def _classes(reading: Reading) -> dict[object, str]:
    return {example.input: fold(str(example.target)) for example in reading.examples}


def _are_one_to_one(pairs: Collection[tuple[str, str]]) -> bool:
    return 0 < len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
