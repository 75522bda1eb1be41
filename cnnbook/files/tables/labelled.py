"""Find a table's labels, and make sure that they are classes."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from cnnbook.errors import InputError
from cnnbook.files.entries import words
from cnnbook.files.labels import fold
from cnnbook.files.notes import name_rows
from cnnbook.files.tables import columns
from cnnbook.files.tables.columns import LABEL_NAMES, Table
from cnnbook.files.tables.rows import SEVERAL

# Given as the label's column, this means the columns of 0 and 1.
ONE_HOT = "one-hot"
# Up to this many different numbers are classes, as the stars of a rating are.
FEW_NUMBERS = 10
# Under a header with one of these words, whole numbers are codes.
CODE_WORDS = {"label", "labels", "class", "category", "code", "id", "type", "标签", "类别"}
IF_CLASSES = "If they are classes, say so with --task classification."
_FLAG = re.compile(r"(?P<yes>true|1(\.0*)?(e\+0+)?)|false|0(\.0*)?(e\+0+)?|")
_NUMBER = re.compile(r"[$€£¥]?[-+]?\d+(?P<fraction>[.,]\d+(e[-+]?\d+)?)?")


class LabelledRow(NamedTuple):
    number: int
    cell: str
    label: str


def labelled_rows(
    table: Table, sources: list[int], label: str | None, what: str, *, are_classes: bool = False
) -> tuple[list[LabelledRow], list[str]]:
    """Give the rows that have both an input and a label, and the headers of the labels' columns.

    ``sources`` are the columns of the input, which is called ``what``. With ``are_classes``, a list
    of labels is one class.
    """
    said = len(table.notes)
    cells = table.joined(sources)
    targets, labels = _labels(table, sources, label)
    if targets[0] in sources:
        raise InputError(
            f"{table.path}: {table.title(targets[0])} cannot be both {what} and label."
        )
    inputs, outputs = table.titles(sources), table.titles(targets)
    table.notes.insert(said, f"Took the {what}s from {inputs} and the labels from {outputs}.")
    if are_classes:
        labels = [" ".join(sorted(name.split(SEVERAL))) for name in labels]

    faults = {name: _fault(name) for name in set(labels)}
    kept, lacking = [], defaultdict(list)
    for row, cell, name in zip(table.rows, cells, labels, strict=True):
        if fault := faults[name] if cell else f"no {what}":
            lacking[fault].append(row.number)
        else:
            kept.append(LabelledRow(row.number, cell, name))
    several = lacking.get("several labels", [])
    if len(several) > len(kept) / 10:
        raise InputError(
            f"{table.path} has several labels in {name_rows(several)}, and a model gives just "
            "one. Name one column with --label, or take each combination as a class with "
            "--task classification."
        )
    for fault, numbers in lacking.items():
        table.notes.append(f"Left out for having {fault}: {name_rows(numbers)}.")
    return kept, [table.header[column] for column in targets]


def check_are_classes(table: Table, labels: Collection[str], header: str) -> None:
    """Ask about labels that look like measurements, or like several labels in one cell."""
    distinct = sorted(set(map(fold, set(labels))))
    if _are_measurements(distinct, header):
        raise InputError(
            f"{table.path}: the labels look like measurements, with {len(distinct):,} different "
            f"numbers such as {distinct[0]} and {distinct[-1]}, and a model gives only classes. "
            f"{IF_CLASSES}"
        )
    if combination := _find_combination(distinct):
        raise InputError(
            f"{table.path}: {combination!r} looks like several labels for one example, and a model "
            f"gives just one. {IF_CLASSES}"
        )


def _fault(label: str) -> str | None:
    if SEVERAL in label:
        return "several labels"
    return None if fold(label) else "no label"


def _labels(table: Table, sources: list[int], label: str | None) -> tuple[list[int], list[str]]:
    """Give the columns that hold the labels, and each row's label."""
    if label == ONE_HOT:
        flags = _flag_columns(table, sources)
        if not flags:
            raise InputError(f"{table.path} has no columns of 0 and 1 under the names of classes.")
        return flags, _one_hot_labels(table, flags)
    if label:
        column = columns.named_column(table, label)
        return [column], table.joined([column])
    if not columns.well_known(table, LABEL_NAMES, sources):
        flags = _flag_columns(table, sources)
        if len(flags) > 1 and (labels := _if_one_hot(table, sources, flags)):
            return flags, labels
    column = columns.label_column(table, besides=sources)
    return [column], table.joined([column])


def _if_one_hot(table: Table, sources: list[int], flags: list[int]) -> list[str] | None:
    """Give the labels that columns of 0 and 1 stand for, unless another column could hold them."""
    labels = _one_hot_labels(table, flags)
    others = columns.repeating_columns(table, besides=[*sources, *flags])
    if not others:
        return labels
    single = [name for name in labels if name and SEVERAL not in name]
    if len(single) > 0.8 * len(labels):
        raise InputError(
            f"{table.path}: the labels could be in {table.title(others[0])}, or be the columns of "
            f"0 and 1, {table.titles(flags[:3])}. Choose with --label: a column, or {ONE_HOT}."
        )
    return None


def _flag_columns(table: Table, besides: Collection[int]) -> list[int]:
    """Find the named columns that hold 0 and 1, or true and false."""
    found = []
    for column, title in enumerate(table.header):
        sample = [fold(row.cell(column)[:30]) for row in table.rows[:200]]
        flags = list(filter(_FLAG.fullmatch, sample))
        if title and column not in besides and any(flags) and len(flags) >= 0.9 * len(sample):
            found.append(column)
    return found


def _one_hot_labels(table: Table, flags: list[int]) -> list[str]:
    marked: list[list[str]] = [[] for _ in table.rows]
    for column in flags:
        cells = table.cells(column)
        ones = {c for c in set(cells) if (flag := _FLAG.fullmatch(fold(c))) and flag["yes"]}
        for cell, own in zip(cells, marked, strict=True):
            if cell in ones:
                own.append(table.header[column])
    return list(map(SEVERAL.join, marked))


def _are_measurements(labels: list[str], header: str) -> bool:
    numbers = list(filter(None, map(_NUMBER.fullmatch, labels)))
    if len(labels) <= FEW_NUMBERS or len(numbers) < 0.9 * len(labels):
        return False
    if any(number["fraction"] for number in numbers):
        return True
    if words(header) & CODE_WORDS:
        return False
    # Classes are numbered from 0 or 1, with few gaps.
    values = [int(label) for label in labels if label.isdecimal() and len(label) < 10]
    return not values or min(values) > 1 or max(values) > 2 * len(values)


def _find_combination(labels: list[str]) -> str | None:
    """Find a label that is made of other labels, or of another's words in a new order."""
    whole = set(labels)
    seen: set[frozenset[str]] = set()
    for label in labels:
        pieces = _pieces(label)
        if len(pieces) > 1 and (pieces <= whole or pieces in seen):
            return label
        if len(pieces) > 1:
            seen.add(pieces)
    # Tags can be combined in more ways than there are tags, and in any number.
    tags = set().union(*seen)
    if len(labels) > 2 * len(tags) and len(set(map(len, seen))) > 2:
        return max(labels, key=len)
    return None


def _pieces(label: str) -> frozenset[str]:
    """Cut a label at commas and the like or, if it has none, at spaces."""
    pieces = re.split("[,;|]", label) if re.search("[,;|]", label) else label.split()
    return frozenset(piece.strip("[]'\" ") for piece in pieces)
