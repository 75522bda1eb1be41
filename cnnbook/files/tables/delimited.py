"""Turn a CSV, TSV or plain-text file into rows."""

import codecs
import csv
import io
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Literal

import chardet
from clevercsv.detect_pattern import pattern_score
from clevercsv.dialect import SimpleDialect

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File
from cnnbook.files.labels import fold
from cnnbook.files.tables.cells import UNSPACED, is_word, repeats
from cnnbook.files.tables.rows import MAX_BYTES, MAX_ROWS, Row, check_size, number_rows, read_bytes

MAX_LINES = 5_000_000
HEADER_WITHIN = 20
# No text holds this noncharacter, so it leaves every line whole.
_NO_SEPARATOR = "\uffff"

Expected = Literal["columns", "any table", "lines"]


def read_text(path: File, encoding: str | None) -> str:
    """Read a file of annotations or names, which may be empty."""
    data = read_bytes(path, may_be_empty=True)
    return decode(path, data, encoding)[0]


def decode(path: object, data: bytes, encoding: str | None) -> tuple[str, str]:
    """Give a file's text, and the name of its encoding."""
    if data.isascii() and b"\0" not in data and b"\x1b" not in data:
        encoding = encoding or "ascii"  # which spares thousands of small files the detection
    # Without the superset, Windows' curly quotes can be read as Latin-1's control characters.
    found = encoding or chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    if found is None:
        raise InputError(f"{path} is not text. If it is, name its encoding with --encoding.")
    try:
        text = data.decode(found).removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"There is no text encoding called {found!r}.") from error
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(found, "replace").count("\n") + 1
        raise InputError(f"{path}, line {line} is not {found}: {error.reason}.") from error
    if _count_lines(text) > MAX_LINES:
        raise InputError(f"{path} has more than the limit of {MAX_LINES:,} lines.")
    name = "ascii" if text.isascii() and len(text) == len(data) else codecs.lookup(found).name
    return text, name


def find_separator(text: str, names: Collection[str], expected: Expected) -> str | None:
    """Find what separates a text's cells. None means that it is lines and no table.

    ``names`` are the folded headers to look for. ``expected`` is what the file is taken for, unless
    it shows otherwise: two or more columns, a table that may have just one, or plain lines.
    """
    # A sample keeps this quick, whatever the size of the file.
    sample = text[:200_000].lstrip("\r\n")
    lines = list(islice(filter(str.strip, _lines(sample)), 200))
    parsed = {mark: list(filter(any, _reader(lines, mark))) for mark in "\t;,|"}

    def score(mark: str) -> tuple[bool, float]:
        # CleverCSV's whole sniffer also scores the cells' types, which prose misleads.
        evenness = pattern_score("".join(lines), SimpleDialect(mark, '"', ""))
        return _has_header(parsed[mark], names), evenness

    mark = max(parsed, key=score)
    rows = parsed[mark]
    if expected == "lines":
        return mark if _lines_are_table(lines, rows, mark, names) else None
    if not rows or _has_header(rows, names):
        return mark
    width = _usual_width(rows)
    if any(fold(cell) in names for cell in rows[0]) and width != len(rows[0]):
        # The header shows how many columns there are, whatever the rows below it hold.
        return mark if len(rows[0]) > 1 else _NO_SEPARATOR
    if width > 1 and (expected == "columns" or _is_table(lines, rows, mark, width)):
        return mark
    return _NO_SEPARATOR


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, rows or [[]])).most_common(1)[0][0]


def _has_header(rows: list[list[str]], names: Collection[str]) -> bool:
    width = _usual_width(rows)
    whole = [row for row in rows[:HEADER_WITHIN] if len(row) == width > 1]
    return any(fold(cell) in names for row in whole for cell in row)


def _lines_are_table(
    lines: list[str], rows: list[list[str]], mark: str, names: Collection[str]
) -> bool:
    """Indented lines and a stray tab do not make a table, nor does a known word between commas."""
    full = [row for row in rows if len(list(filter(None, row))) > 1]
    cut = [row for row in rows if len(row) > 1 or row[0].isdecimal()]
    is_even = len(full) >= max(len(rows) / 2, 2) and len(cut) >= 0.9 * len(rows)
    has_header = _has_header(rows, names)
    if mark == "\t":
        return has_header or is_even
    return has_header and is_even and _is_table(lines, rows, mark, _usual_width(rows))


def _is_table(lines: list[str], rows: list[list[str]], mark: str, width: int) -> bool:
    """Tell a separator from punctuation, which cuts texts into varying numbers of pieces."""

    def most_lines(pattern: str) -> bool:
        # Prose also has no space after the mark in 1,000, or in a script without spaces.
        prose = rf"(?<=\d),(?=\d{{3}}\b)|(?<={UNSPACED})[,;|](?={UNSPACED})"
        found = [line for line in lines if re.search(pattern, re.sub(prose, "", line))]
        return len(found) > len(rows) / 2

    whole = [row for row in rows if len(row) == width]
    if most_lines(rf'^"?\d+"?[{mark}]'):
        return True
    if len(whole) <= len(rows) / 2:
        return False
    if len(rows[0]) == 1:
        # That is the header of the only column, unless it is a title with a header below it.
        words = [all(map(is_word, row)) for row in whole]
        numbers = (all(map(str.isdecimal, cells)) for cells in zip(*whole[1:], strict=True))
        if not (words[0] and not any(words[1:2])) and not any(numbers):
            return False
    if mark == "\t" or most_lines(f"[{mark}](?! )"):
        return True
    # Where spaces tell nothing, a column of labels beside one of texts does.
    kinds = {repeats(cells) for cells in zip(*whole, strict=True) if len(set(cells)) > 1}
    return len(kinds) == 2 and whole == rows and not most_lines(f"[{mark}] ")


def sample_rows(text: str, separator: str) -> list[list[str]]:
    """Cut the first lines into cells, and others from all through a text with a row per line."""
    every = _count_lines(text) // 300 + 1
    lines = (line for n, line in enumerate(_lines(text)) if n < HEADER_WITHIN or n % every == 0)
    return list(filter(any, _reader(lines, separator)))


def split_rows(path: File, text: str, separator: str | None) -> list[Row]:
    """Cut a text into rows of cells or, with no separator, into lines."""
    # Counting takes no memory, so it comes first.
    check_size(path, cells=text.count(separator or _NO_SEPARATOR))
    if _count_lines(text) > MAX_ROWS:
        deque(number_rows(path, split_cells(path, text, separator)), maxlen=0)
    return list(number_rows(path, split_cells(path, text, separator)))


def split_cells(path: File, text: str, separator: str | None) -> Iterator[list[str]]:
    if separator is None:
        yield from ([line.rstrip("\r\n")] for line in _lines(text))
        return
    has_quotes = not _quotes_nothing(text, separator)
    done = 0
    try:
        for cells in _reader(_lines(text), separator, strict=True, has_quotes=has_quotes):
            yield cells
            done += 1
    except csv.Error as error:
        raise InputError(
            f"{path}, row {done + 1} has a stray or unclosed quotation mark. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        ) from error


def _quotes_nothing(text: str, separator: str) -> bool:
    """Tell a TSV or one-column file whose quotation marks are part of its texts, as many are."""
    if '"' not in text or separator not in ("\t", _NO_SEPARATOR):
        return False
    tabs = Counter(line.count("\t") for line in _lines(text) if line.strip())
    # If every line is a whole row, no quote can be left open on its line, or closed in mid-cell.
    try:
        rows = sum(1 for _ in _reader(filter(str.strip, _lines(text)), separator, strict=True))
        return separator == "\t" and len(tabs) == 1 and rows < tabs.total()
    except csv.Error:
        return True


def _count_lines(text: str) -> int:
    return max(text.count("\n"), text.count("\r"))


def _lines(text: str) -> Iterator[str]:
    # Unlike str.splitlines, this breaks only where an editor would. StringIO takes four bytes per
    # character, so it gets a piece at a time.
    for piece in re.finditer(r"(?s).{1,100000}[^\r\n]*\r?\n?", text):
        yield from io.StringIO(piece[0], newline="")


def _reader(
    lines: Iterable[str], separator: str, *, strict: bool = False, has_quotes: bool = True
) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    return csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE,
    )
