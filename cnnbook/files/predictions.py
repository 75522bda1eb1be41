"""Write predictions as CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple, TextIO

_SIGN = "[=+\\-@＝＋－＠]"
_FORMULA = re.compile(rf"[\t\n]|[\s\0\ufeff]*{_SIGN}")
# After a separator: a formula, or the cell's end, whose closing quote would open another cell.
_FORMULA_INSIDE = re.compile(rf'[;|\t\n](?=(?:[^\S\t\n]|[\0\ufeff"])*+(?:{_SIGN}|\Z))')
_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


Cell = str | float | bool | None


class _Columns(NamedTuple):
    input: str
    label: str
    confidence: float | None


class Prediction(_Columns):
    """A picture's path or a text, its class, and the probability that the model gives that class.

    An input with nothing in it has the label ``"blank"`` and no confidence. ``more`` holds any
    further columns by name, and is not part of the tuple.
    """

    more: Mapping[str, Cell] = MappingProxyType({})


def spare_names(names: Iterable[str], *, taken: Iterable[str]) -> list[str]:
    """Rename the columns that would otherwise share a header with ours, or with each other.

    Examples
    --------
    >>> spare_names(["id", "Label"], taken=[])
    ['id', 'source_Label']
    """
    used, spare = {*Prediction._fields, *taken}, []
    for name in names:
        while name.casefold() in used:
            name = f"source_{name}"
        used.add(name.casefold())
        spare.append(name)
    return spare


def write_csv(predictions: Iterable[Prediction], file: TextIO) -> None:
    """Write the header ``input,label,confidence``, with any ``more``, and a row for each.

    Examples
    --------
    >>> import sys
    >>> write_csv([Prediction("=1+1", "-1", 0.5)], sys.stdout)
    input,label,confidence
    '=1+1,-1,0.5000
    """
    rows = list(predictions)
    header = [*Prediction._fields, *(rows[0].more if rows else [])]
    file.write(",".join(map(_later_cell, header)) + "\n")
    for row in rows:
        later = map(_later_cell, [row.label, row.confidence, *row.more.values()])
        file.write(",".join([_quoted(_as_text(row.input)), *later]) + "\n")


def note_changed_cells(predictions: Iterable[Prediction]) -> list[str]:
    """Say if :func:`write_csv` has to change any cell, since a changed id would match nothing."""
    changed = []
    for row in predictions:
        later = [cell for cell in [row.label, *row.more.values()] if isinstance(cell, str)]
        changed += [cell for cell in later if _guarded(cell).count("'") > cell.count("'")]
        if _as_text(row.input).count("'") > row.input.count("'"):
            changed.append(row.input)
    if not changed:
        return []
    return [
        f"So that no spreadsheet runs them as formulas, {len(changed):,} cells such as "
        f"{changed[0][:40]!r} got an apostrophe. --json gives the exact values."
    ]


def as_dicts(predictions: Iterable[Prediction]) -> list[dict[str, Cell]]:
    """Give each prediction's columns by name, exactly as they are."""
    return [{**row._asdict(), **row.more} for row in predictions]


def _later_cell(value: Cell) -> str:
    if isinstance(value, str):
        return _quoted(_guarded(value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.4f}"


def _guarded(cell: str) -> str:
    # A spreadsheet that splits on ; or on tabs honours only the first column's quotes.
    return _FORMULA_INSIDE.sub(r"\g<0>'", _as_text(cell))


def _quoted(cell: str) -> str:
    # The csv module would quote only its own separator.
    return '"' + cell.replace('"', '""') + '"' if re.search('[,;|\t\n"]', cell) else cell


def _as_text(cell: str) -> str:
    cell = re.sub(r"\r\n?", "\n", cell)
    # A spreadsheet runs a cell that starts like a formula, even in quotes, but not after a '.
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
