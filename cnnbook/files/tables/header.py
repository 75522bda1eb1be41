"""Find the header of a table as people save it, if it has one."""

from collections import Counter
from collections.abc import Collection

from cnnbook.files.labels import fold
from cnnbook.files.tables.cells import ERROR_VALUES, is_name, kind_of, names_pictures, repeats
from cnnbook.files.tables.delimited import HEADER_WITHIN
from cnnbook.files.tables.rows import Row

# This many rows stand for the table.
SAMPLE = 200
# Alone above a column of texts, these are headers too.
TEXT_HEADERS = {"answer", "body", "comments", "content", "description", "feedback", "input"}
TEXT_HEADERS |= {"messages", "query", "question", "response", "reviews", "title", "utterance"}


def find_header(rows: list[Row], names: Collection[str]) -> tuple[int, bool]:
    """Find the table's first row, below any title, and tell whether it is a header.

    ``names`` are the folded headers that are known, or that the user has given.
    """
    filled = [_filled_columns(row) for row in rows[:SAMPLE]]
    known = [
        index
        for index, columns in enumerate(filled[:HEADER_WITHIN])
        if any(fold(rows[index].cells[c]) in names and not _recurs(rows, index, c) for c in columns)
    ]
    if known:
        # A title of one word can pass for a header, but not where a wider one follows.
        wide = [index for index in known if len(filled[index]) > 1]
        return (wide or known)[0], True
    usual_width = Counter(map(len, filled)).most_common(1)[0][0]
    # A column of row numbers often has no header, so the leftmost counts as filled.
    left = min(columns[0] for columns in filled)
    start = next(i for i, columns in enumerate(filled) if len({left, *columns}) >= usual_width)
    if usual_width == 1:
        return start, _heads_one_column(rows, start, filled[start][0])
    return start, _heads_columns(rows, start, filled[start])


def _filled_columns(row: Row) -> list[int]:
    return [column for column, cell in enumerate(row.cells) if cell.strip()]


def _below(rows: list[Row], index: int, column: int) -> list[str]:
    """Give a sample of the cells under a row, leaving out any repeats of the whole row."""
    others = (row for row in rows[index:SAMPLE] if row.cells != rows[index].cells)
    cells = (row.cell(column)[:200] for row in others)
    return [cell for cell in cells if cell and cell not in ERROR_VALUES]


def _recurs(rows: list[Row], index: int, column: int) -> bool:
    """Tell whether a cell comes up again in its column, as a label does and a header does not."""
    cell = rows[index].cell(column)
    folded = list(map(fold, _below(rows, index, column)))
    if fold(cell) in folded and repeats([fold(cell), *folded]):
        return True
    return any(row.cell(column) == cell for row in rows if row.cells != rows[index].cells)


def _heads_one_column(rows: list[Row], start: int, column: int) -> bool:
    """Any word can be a text, so an unknown one heads only numbers or the names of pictures."""
    cell, below = rows[start].cell(column), _below(rows, start, column)
    if fold(cell) in TEXT_HEADERS:
        return True
    if names_pictures(below):
        return not names_pictures([cell])
    return set(map(kind_of, below)) == {"number"} and kind_of(cell) != "number"


def _heads_columns(rows: list[Row], start: int, columns: list[int]) -> bool:
    cells = [rows[start].cell(column) for column in columns]
    # Pandas numbers the columns that have no names.
    if cells == list(map(str, range(len(cells)))):
        return True
    if ERROR_VALUES.intersection(cells) or any(_recurs(rows, start, c) for c in columns):
        return False
    return _stands_out(cells, [_below(rows, start, column) for column in columns])


def _stands_out(cells: list[str], columns: list[list[str]]) -> bool:
    """Tell whether a row looks like the columns' header rather than like more of their data."""
    alike: set[str] = set()
    unlike: set[str] = set()
    for kind, column in zip(map(kind_of, cells), columns, strict=True):
        share = list(map(kind_of, column)).count(kind) / max(len(column), 1)
        usual_share = {"number": 0.9, "question": 0.2}.get(kind, 0)
        if share > usual_share:
            alike.add(kind)
        else:
            unlike.add(kind)
    if "number" in alike:
        return False
    # A sentence can be a survey's prompt, but only another cell can show that it is.
    has_sentence = "sentence" in alike | unlike
    has_long_question = "question" in alike and not all(map(is_name, cells))
    if has_sentence or has_long_question:
        return bool(unlike - {"sentence"})
    return True
