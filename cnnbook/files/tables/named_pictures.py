"""Find the pictures that a table names."""

import os
import re
from pathlib import Path

from cnnbook.files.entries import Entry
from cnnbook.files.labels import fold
from cnnbook.files.listing import entry_on_disk
from cnnbook.files.pairing import NameIndex
from cnnbook.files.pictures.opening import SUFFIXES
from cnnbook.files.tables.cells import UNSPACED, names_pictures, repeats
from cnnbook.files.tables.columns import TEXT_NAMES, Table

# Where the pictures of a table that is given alone may be, if its cells are not paths from it.
NEARBY = ["*", "*/*", "*/*/*", "../[iI]mages/*"]
_PROSE = re.compile(rf"(\s\S+){{3}}|{UNSPACED}{{6}}")


def picture_column(table: Table, index: NameIndex) -> int | None:
    """Find the column that names some of these pictures, with or without their endings."""
    with_endings, without = {}, {}
    for column, sample in enumerate(_sample(table)):
        cells = [row.cell(column) for row in table.rows]
        if names_pictures(sample):
            with_endings[column] = sum(map(index.knows, cells))
        elif any(map(index.knows, sample)):
            without[column] = sum(map(index.knows, set(cells)))
    if any(with_endings.values()):
        return max(with_endings, key=with_endings.__getitem__)
    # Ids could be the names of pictures by chance, but not most of them.
    likely = [c for c, count in without.items() if count >= len(set(table.cells(c))) / 2]
    likely = [column for column in likely if without[column] >= len(table.rows) / 10]
    return max(likely, key=without.__getitem__, default=None)


def first_name(table: Table) -> str | None:
    """Give the first picture's name, if such names are all that a table has to learn from."""
    for cells in _sample(table):
        if names_pictures(cells) and not has_texts(table):
            return cells[0]
    return None


def has_texts(table: Table) -> bool:
    """Tell whether a column is called as texts are, or holds varied prose."""
    for title, cells in zip(table.header, _sample(table), strict=True):
        prose = list(filter(_PROSE.search, cells))
        is_prose = len(prose) > len(cells) / 2 and not repeats(cells)
        if (is_prose or fold(title) in TEXT_NAMES) and not names_pictures(cells):
            return True
    return False


def nearby_pictures(table: Table) -> list[Entry]:
    """List the pictures that a table on disk might name. The search is kept shallow."""
    named = [column for column, cells in enumerate(_sample(table)) if names_pictures(cells)]
    if has_texts(table) and (not named or "text" in map(fold, table.header)):
        return []
    folder = Path(str(table.path)).parent
    found: list[Path] = []
    for column in named:
        # A name that starts with // would make Windows call another computer.
        paths = (re.sub(r"^[\\/]+", "/", cell).replace("\\", "/") for cell in table.cells(column))
        found += filter(os.path.isfile, (folder / path for path in paths))
    if len(found) < len(table.rows):
        found += [path for pattern in NEARBY for path in folder.glob(pattern)]
    entries = [entry_on_disk(path) for path in found if SUFFIXES.fullmatch(path.suffix)]
    return list({entry.route: entry for entry in entries}.values())


def _sample(table: Table) -> list[list[str]]:
    """Give each column's cells in some rows from all through the table."""
    rows = table.rows[:: len(table.rows) // 200 + 1]
    return [[row.cell(column)[:500] for row in rows] for column in range(len(table.header))]
