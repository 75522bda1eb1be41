"""A table, and the way to find its columns of texts and labels."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File
from cnnbook.files.labels import fold
from cnnbook.files.tables.cells import ERROR_VALUES, is_name, repeats
from cnnbook.files.tables.rows import UNCOMPUTED, Row
from cnnbook.files.tables.workbook_survey import name_cell

# Headers that settle which column is which: the first name of each list, or else just one other.
TEXT_NAMES = ["text", "texts", "review", "sentence", "comment", "message", "tweet"]
TEXT_NAMES += ["文本", "评论", "内容"]
LABEL_NAMES = ["label", "labels", "class", "target", "标签", "类别"]
# These, and the others here, show which row is the header.
KNOWN_NAMES = {*TEXT_NAMES, *LABEL_NAMES, "filename", "file_name", "filepath", "image_id", "pixels"}
# Texts have several words or a script without spaces, or at least are not ids and dates.
_PROSE = re.compile(r"[^\W\d]\W*\s[^\W\d]|[^\W\d\x00-\u0dff]{2}")
_NO_FIGURES = re.compile(r"^\D+$")

# One column's header or number from 1, several of them, or none.
Names = str | Sequence[str] | None


class Table(NamedTuple):
    """The rows below a header. Without one, each column's header is empty.

    The ``ignored`` columns are never chosen as texts or labels.
    """

    path: File
    header: list[str]
    rows: list[Row]
    notes: list[str]
    ignored: tuple[int, ...] = ()

    def title(self, column: int) -> str:
        return repr(self.header[column]) if self.header[column] else f"column {column + 1}"

    def titles(self, columns: Sequence[int]) -> str:
        return " and ".join(map(self.title, columns))

    def cells(self, column: int) -> list[str]:
        cells = [row.cell(column) for row in self.rows]
        if UNCOMPUTED in cells:
            raise uncomputed_error(self.path, self.rows[cells.index(UNCOMPUTED)], column)
        return cells

    def joined(self, columns: Sequence[int]) -> list[str]:
        """Join each row's cells in these columns, leaving out error values."""
        parts = []
        for column in columns:
            cells = self.cells(column)
            if errors := " and ".join(sorted(ERROR_VALUES.intersection(cells))):
                self.notes.append(f"Counted {errors} in {self.title(column)} as empty.")
            parts.append(["" if cell in ERROR_VALUES else cell for cell in cells])
        if len(parts) == 1:
            return parts[0]
        return [" ".join(filter(None, cells)) for cells in zip(*parts, strict=True)]

    def without(self, column: int) -> Self:
        return self._replace(ignored=(*self.ignored, column))

    def columns_besides(self, taken: Collection[int]) -> list[int]:
        return [c for c in range(len(self.header)) if c not in taken and c not in self.ignored]


def listed(names: Names) -> list[str]:
    return list(filter(None, [names] if isinstance(names, str) else names or []))


def uncomputed_error(path: File, row: Row, column: int) -> InputError:
    """Make the error for a formula whose result is needed."""
    return InputError(
        f"{path}, cell {name_cell(row.number, column + 1)} holds a formula with no stored value. "
        "Open the file in a spreadsheet, recalculate it and save it."
    )


def named_column(table: Table, name: str) -> int:
    """Find a column by its header, or by its number from 1."""
    found = [column for column, title in enumerate(table.header) if fold(title) == fold(name)]
    if not found and name.isdecimal() and 1 <= int(name) <= len(table.header):
        return int(name) - 1
    if len(found) > 1:
        raise InputError(f"{table.path} has {len(found)} columns named {name!r}. Give a number.")
    if not found:
        titles = ", ".join(map(table.title, range(len(table.header))))
        raise InputError(f"{table.path} has no column {name!r}. It has {titles}.")
    return found[0]


def kept_cells(table: Table, names: Sequence[str]) -> list[list[str]]:
    """Give each row's cells in the named columns."""
    kept = [table.cells(named_column(table, name)) for name in names]
    return [[column[place] for column in kept] for place in range(len(table.rows))]


def text_columns(table: Table, text: Names, label: str | None, usual: Names = None) -> list[int]:
    """Find the columns of texts: those named, or the ``usual`` ones if they are there."""
    headers = set(map(fold, table.header))
    names = listed(text) or [name for name in listed(usual) if fold(name) in headers]
    if names:
        return list(dict.fromkeys(named_column(table, name) for name in names))
    is_named = label and (fold(label) in headers or label.isdecimal())
    return [_text_column(table, besides=[named_column(table, label)] if label and is_named else [])]


def headers_to_keep(table: Table, sources: list[int], text: Names) -> str | list[str]:
    """Give the texts' headers for a saved model, unless one could be a training text."""
    headers = [table.header[column] for column in sources]
    given = {fold(name) for name in listed(text) if not name.isdecimal()}
    if not all(is_name(title) or fold(title) in given for title in headers):
        return ""
    return headers if len(headers) > 1 else headers[0]


def label_column(table: Table, *, besides: Collection[int]) -> int:
    """Find the labels by a well-known header, or else as the column whose values repeat."""
    found = well_known(table, LABEL_NAMES, besides) or repeating_columns(table, besides=besides)
    if not found:
        found = [column for column in table.columns_besides(besides) if any(table.cells(column))]
    return _only(table, "label", found)


def repeating_columns(table: Table, *, besides: Collection[int]) -> list[int]:
    """Find the columns that hold a few values again and again, as labels do."""
    found = []
    for column in table.columns_besides(besides):
        cells = table.cells(column)
        if repeats(cells) and len(set(cells) - {""}) > 1:
            found.append(column)
    return found


def well_known(table: Table, names: list[str], besides: Collection[int]) -> list[int]:
    """Find the columns with the first of these headers, or else with any of them."""
    keys = {column: fold(table.header[column]) for column in table.columns_besides(besides)}
    return [c for c in keys if keys[c] == names[0]] or [c for c in keys if keys[c] in names]


def _text_column(table: Table, *, besides: Collection[int]) -> int:
    """Find the texts by a well-known header, or else by what the columns hold."""
    if len(table.header) == 1 and not besides:
        return 0
    if found := well_known(table, TEXT_NAMES, besides):
        return _only(table, "text", found)
    free = [c for c in table.columns_besides(besides) if fold(table.header[c]) not in LABEL_NAMES]
    prose = [column for column in free if _mostly(_PROSE, table.cells(column))]
    words = [column for column in free if _mostly(_NO_FIGURES, table.cells(column))]
    varied = {column for column in {*prose, *words} if not repeats(table.cells(column))}
    for likely in [sorted(varied.intersection(prose)), sorted(varied), prose]:
        if likely:
            return _only(table, "text", likely)
    return _only(table, "text", words)


def _mostly(pattern: re.Pattern[str], cells: list[str]) -> bool:
    sample = list(filter(None, cells))[:2000]
    matches = [cell for cell in sample if pattern.search(cell[:200])]
    return len(matches) >= len(sample) / 2 > 0


def _only(table: Table, role: str, found: list[int]) -> int:
    if not found:
        raise InputError(f"{table.path}: no column looks like {role}s. Name one with --{role}.")
    if len(found) > 1:
        raise InputError(
            f"{table.path}: the {role}s could be in {' or '.join(map(table.title, found))}. "
            f"Choose with --{role}, by name or by number."
        )
    return found[0]
