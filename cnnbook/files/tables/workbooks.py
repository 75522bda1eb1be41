"""Turn a sheet of an .xlsx, .xls or .ods workbook into rows."""

import io
from collections.abc import Iterator

import python_calamine as calamine

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File
from cnnbook.files.tables.rows import Row, number_rows
from cnnbook.files.tables.workbook_survey import DAMAGE, Corrections, survey

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    """Tell a workbook by its contents, whatever the file's name says."""
    return data.startswith((_ZIP, _OLD_EXCEL))


def read_sheet(path: File, data: bytes, wanted: str | None) -> tuple[list[Row], str]:
    """Give the rows of the wanted sheet, or else of the longest visible one, and a note."""
    try:
        # An .xls sheet is too small to pass a limit.
        corrections = survey(path, data, wanted) if data.startswith(_ZIP) else {}
        book = calamine.load_workbook(io.BytesIO(data))
        sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        visible = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
        names = [sheet.name for sheet in sheets]
        loaded = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in names
            if name == wanted or (name in visible and not wanted)
        }
    except InputError:
        raise
    except (calamine.CalamineError, *DAMAGE) as error:
        raise InputError(
            f"{path} is not an .xlsx, .xls or .ods workbook, or is damaged or locked by a password."
        ) from error
    if not loaded:
        raise InputError(f"{path} has no sheet {wanted!r}. Choose with --sheet from {names}.")
    rows = {
        name: list(number_rows(path, _cells(sheet, corrections.get(name, {}))))
        for name, sheet in loaded.items()
    }
    name = max(rows, key=lambda name: len(rows[name]))
    others = ", ".join(repr(other) for other in names if other != name)
    left = f", and not {others}. --sheet chooses" if others else ""
    return rows[name], f"Read the sheet {name!r} of {path}{left}."


def _cells(sheet: calamine.CalamineSheet, corrections: Corrections) -> Iterator[list[str]]:
    # Calamine leaves out the empty columns on the left, and the empty rows at the end.
    margin = [""] * (sheet.start or (0, 0))[1]
    rows: Iterator[list] = sheet.iter_rows(preserve_errors=True)
    for number in range(1, max([(sheet.end or (0, 0))[0] + 1, *corrections]) + 1):
        values = next(rows, [])
        cells = margin + list(map(_shown, values)) if values.count("") < len(values) else []
        for column, text in corrections.get(number, {}).items():
            cells += [""] * (column - len(cells))
            cells[column - 1] = text
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _shown(value: object) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, calamine.CellError):
        return "#N/A" if value.type == calamine.CellErrorType.Other else value.value
    return str(value).upper() if isinstance(value, bool) else str(value)
