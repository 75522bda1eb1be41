"""Open a file of any kind of table, and give its header and its rows."""

from collections.abc import Collection, Sequence

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File
from cnnbook.files.labels import fold
from cnnbook.files.notes import name_rows
from cnnbook.files.tables import delimited, pixel_columns, records, workbooks
from cnnbook.files.tables.columns import KNOWN_NAMES, Table, uncomputed_error
from cnnbook.files.tables.header import find_header
from cnnbook.files.tables.rows import UNCOMPUTED, Row, number_rows, read_bytes


def read_table(
    path: File,
    wanted: Sequence[str] = (),
    *,
    label: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    expected: delimited.Expected = "columns",
) -> Table:
    """Read a table. The columns that are ``wanted``, and the ``label``, help to find its header."""
    given = [name for name in [*wanted, label] if name and not name.isdecimal()]
    names = KNOWN_NAMES | set(map(fold, given))
    data = read_bytes(path)
    if workbooks.is_workbook(data):
        rows, note = workbooks.read_sheet(path, data, sheet)
        return _below_header(path, _sheet_rows(path, rows, label), names, note, is_workbook=True)
    if sheet is not None:
        raise InputError(f"{path} is not a workbook, so it has no sheet {sheet!r}.")
    text, used = delimited.decode(path, data, encoding)
    del data  # It can be 400 MB.
    note = f"Read {path} as {used}."
    if expected != "lines" and (found := records.read_records(path, text)):
        return Table(path, *found, [note])
    separator = delimited.find_separator(text, names, expected)
    rows = _text_rows(path, text, separator, label)
    if separator is None and rows:
        return Table(path, [""], rows, [note, *_note_gaps(rows)])
    return _below_header(path, rows, names, note, is_workbook=False)


def _sheet_rows(path: File, rows: list[Row], label: str | None) -> list[Row]:
    if not any(pixel_columns.is_wide(row.cells) for row in rows[: delimited.HEADER_WITHIN]):
        return rows
    width = max(len(row.cells) for row in rows)
    full = {row.number: [row.cell(column) for column in range(width)] for row in rows}
    with_gaps = (full.get(number + 1, []) for number in range(rows[-1].number))
    sample = list(full.values())[:: len(rows) // 300 + 1]
    return list(number_rows(path, pixel_columns.join_pixels(path, with_gaps, sample, label)))


def _text_rows(path: File, text: str, separator: str | None, label: str | None) -> list[Row]:
    top = delimited.sample_rows(text[:200_000], separator) if separator else []
    if separator and sum(map(pixel_columns.is_wide, top)) > len(top) / 2:
        cells = delimited.split_cells(path, text, separator)
        sample = delimited.sample_rows(text, separator)
        return list(number_rows(path, pixel_columns.join_pixels(path, cells, sample, label)))
    return delimited.split_rows(path, text, separator)


def _below_header(
    path: File, rows: list[Row], names: Collection[str], note: str, *, is_workbook: bool
) -> Table:
    if not rows:
        raise InputError(f"{path} is empty.")
    start, has_header = find_header(rows, names)
    first, body, notes = rows[start], rows[start:], [note]
    if start:
        notes.append(f"Left out as a title: {name_rows([row.number for row in rows[:start]])}.")
    if has_header:
        body = _without_header(path, body, notes)
    else:
        notes.append(f"Took row {first.number} as data: there is no header.")
    notes += _note_gaps(rows[start:])

    width = max(len(row.cells) for row in rows[start:]) if is_workbook else len(first.cells)
    for row in body:
        if any(map(str.strip, row.cells[width:])):
            raise InputError(
                f"{path}, row {row.number} has {len(row.cells)} cells, but row {first.number} has "
                f"{width}. Put quotes around any text that contains the separator."
            )
    header = [first.cell(column) if has_header else "" for column in range(width)]
    return Table(path, header, body, notes)


def _without_header(path: File, rows: list[Row], notes: list[str]) -> list[Row]:
    """Leave out the first row, and its repeats, as where several tables were joined."""
    header, *rest = rows
    if UNCOMPUTED in header.cells:
        raise uncomputed_error(path, header, header.cells.index(UNCOMPUTED))
    if again := [row.number for row in rest if row.cells == header.cells]:
        notes.append(f"Left out for repeating the header: {name_rows(again)}.")
    body = [row for row in rest if row.cells != header.cells]
    if not body:
        raise InputError(f"{path} has no rows below its header, row {header.number}.")
    notes.append(f"Took row {header.number} as the header.")
    return body


def _note_gaps(rows: list[Row]) -> list[str]:
    empty = sorted(set(range(rows[0].number, rows[-1].number)) - {row.number for row in rows})
    return [f"Left out as empty: {name_rows(empty)}."] if empty else []
