"""Read the texts of a table, with their labels or without, and say what was left out."""

from collections.abc import Sequence
from typing import NamedTuple

from cnnbook.errors import InputError
from cnnbook.files.in_memory import FileLike, as_file
from cnnbook.files.labels import fold, number_classes
from cnnbook.files.tables import columns, delimited
from cnnbook.files.tables.columns import listed
from cnnbook.files.tables.labelled import labelled_rows
from cnnbook.files.tables.opening import read_table


class LabelledTexts(NamedTuple):
    """A table's texts, each with its place in ``class_names`` and its row in the file."""

    texts: list[str]
    labels: list[int]
    class_names: list[str]
    rows: list[int]
    text_column: str | list[str]
    notes: list[str]


def read_examples(
    path: FileLike,
    *,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> LabelledTexts:
    """Read the labelled texts of a CSV, TSV, JSON, JSON Lines, fastText, .xlsx, .xls or .ods file.

    Labels stay as typed, except that those differing only in case, extra spaces or a final ``.0``
    become one. An error value such as ``#N/A`` is no label. The notes name whatever was chosen,
    merged or left out.

    Parameters
    ----------
    path
        The table, or a file object that holds it.
    text, label
        A column's header, or its number from 1. Needed only if the table leaves room for doubt.
        ``text`` can be a list of columns, whose cells are joined with spaces.
    encoding
        Of a CSV or TSV file. The default is to detect it.
    sheet
        Of a workbook. The default is the longest one that is not hidden.

    Raises
    ------
    ValueError
        If the file is no such table. The message names the cause, and the row if there is one.
    """
    file = as_file(path, "<table>")
    table = read_table(file, listed(text), label=label, encoding=encoding, sheet=sheet)
    sources = columns.text_columns(table, text, label)
    rows, _ = labelled_rows(table, sources, label, "text")
    if not rows:
        raise InputError(f"{file} has no row with both a text and a label.")
    labels, class_names, merged = number_classes([row.label for row in rows])
    return LabelledTexts(
        texts=[row.cell for row in rows],
        labels=labels,
        class_names=class_names,
        rows=[row.number for row in rows],
        text_column=columns.headers_to_keep(table, sources, text),
        notes=table.notes + merged,
    )


def read_texts(
    path: FileLike,
    *,
    text: str | Sequence[str] | None = None,
    usual: str | Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    keep: Sequence[str] = (),
) -> tuple[list[str], list[int], list[str], list[list[str]]]:
    """Read a table's texts, or a plain ``.txt`` file's lines, with their row numbers and notes.

    The options are those of :func:`read_examples`; ``usual`` are headers to take if they are there.
    A row that has other cells but no text gives an empty string. Last come each row's cells in the
    columns to ``keep``.
    """
    file, wanted, usual = as_file(path, "<table>"), listed(text), listed(usual)
    expected: delimited.Expected = "any table" if wanted in ([], ["1"]) else "columns"
    if file.suffix.lower() == ".txt" and not (wanted or keep):
        expected = "lines"
    names = [*(wanted or usual), *keep]
    table = read_table(file, names, encoding=encoding, sheet=sheet, expected=expected)
    kept = columns.kept_cells(table, keep)
    absent = [name for name in usual if fold(name) not in map(fold, table.header)]
    if not wanted and len(absent) < len(usual):
        table.notes.extend(f"There is no column {n!r}, as there was in training." for n in absent)
    sources = columns.text_columns(table, wanted, None, usual)
    if len(table.header) > 1:
        table.notes.append(f"Took the texts from {table.titles(sources)}.")
    return table.joined(sources), [row.number for row in table.rows], table.notes, kept
