"""Look through an .xlsx or .ods file for what calamine, which reads its values, cannot tell.

Calamine fills the whole rectangle around a sheet's cells before it can say how large that is. It
also drops leading zeros that come from a format, and gives a formula without a result as empty.
"""

import io
import posixpath
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, iterparse
from zipfile import BadZipFile, ZipFile

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File
from cnnbook.files.tables.rows import MAX_BYTES, UNCOMPUTED, check_size

MAX_UNPACKED = 2 * MAX_BYTES
# What a broken archive, a missing part or a number that is no number raises.
DAMAGE = (
    BadZipFile,
    zlib.error,
    ParseError,
    EOFError,
    OSError,
    RuntimeError,
    LookupError,
    ValueError,
)
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"

# The texts to show in place of calamine's, by row and column, both from 1.
Corrections = dict[int, dict[int, str]]


class _Block(NamedTuple):
    """A cell that is not empty, or a rectangle of its repeats."""

    sheet: str
    rows: range
    columns: range
    length: int
    correction: str | None


def survey(path: File, data: bytes, wanted: str | None) -> dict[str, Corrections]:
    """Refuse a workbook that is past a limit, and give the corrections to each sheet."""
    archive = ZipFile(io.BytesIO(data))
    too_large = InputError(f"{path} unpacks to more than the limit of {MAX_UNPACKED // 10**6} MB.")
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
        raise too_large
    corrections: dict[str, Corrections] = defaultdict(lambda: defaultdict(dict))
    size = before = 0  # the bytes so far, and the cells of the earlier sheets
    sheet, height, width, filled = None, 0, 0, 0
    for block in _ods(archive) if "content.xml" in archive.namelist() else _xlsx(archive, wanted):
        if block.sheet != sheet:
            before += height * width
            sheet, height, width, filled = block.sheet, 0, 0, 0
        if block.rows[-1] > height or block.columns[-1] > width:
            if block.rows[-1] > height:
                filled += len(block.rows)
            height, width = max(height, block.rows[-1]), max(width, block.columns[-1])
            where = f"{path}, up to cell {name_cell(height, width)} of {sheet!r},"
            check_size(where, rows=filled, cells=before + (height - 1) * width)
        # A repeated or shared text counts as if written out, with 20 bytes of XML around it.
        size += len(block.rows) * len(block.columns) * (block.length + 20)
        if size > MAX_UNPACKED:
            raise too_large
        if block.correction:
            for row in block.rows:
                corrections[block.sheet][row] |= dict.fromkeys(block.columns, block.correction)
    return corrections


def name_cell(row: int, column: int) -> str:
    """Name a cell as a spreadsheet does.

    Examples
    --------
    >>> name_cell(7, 2), name_cell(1, 16384)
    ('B7', 'XFD1')
    """
    name = str(row)
    while column:
        column, letter = divmod(column - 1, 26)
        name = chr(ord("A") + letter) + name
    return name


@cache
def _column_number(letters: str) -> int:
    return sum((int(letter, 36) - 9) * 26**place for place, letter in enumerate(letters[::-1]))


def _elements(archive: ZipFile, part: str, *names: str) -> Iterator[Element]:
    """Give a part's elements of these names, in any namespace, and free each after its use."""
    entry = next((e for e in archive.namelist() if e.lower().endswith(part.lower())), None)
    if entry is None:
        return
    for _, element in iterparse(archive.open(entry)):
        if element.tag.rpartition("}")[2] in names:
            yield element
            element.clear()


def _xlsx(archive: ZipFile, wanted: str | None) -> Iterator[_Block]:
    links = _elements(archive, "workbook.xml.rels", "Relationship")
    parts = {link.attrib["Id"]: posixpath.normpath(link.attrib["Target"]) for link in links}
    if not parts:
        raise LookupError("The archive holds no workbook.")
    shared = [len("".join(e.itertext())) for e in _elements(archive, "sharedStrings.xml", "si")]
    codes: dict[str | None, str] = {}
    zeros = []
    for group in _elements(archive, "styles.xml", "numFmts", "cellXfs"):
        codes |= {e.get("numFmtId"): e.attrib["formatCode"] for e in group if e.get("formatCode")}
        formats = (codes.get(style.get("numFmtId"), "") for style in group)
        zeros = [len(code) if re.fullmatch("0+", code) else 0 for code in formats]
    padded = {str(style): count for style, count in enumerate(zeros) if count}
    stale = any(
        e.get("fullCalcOnLoad") == "1" for e in _elements(archive, "workbook.xml", "calcPr")
    )

    for sheet in _elements(archive, "workbook.xml", "sheet"):
        name = sheet.attrib["name"]
        is_visible = sheet.get("state", "visible") == "visible"
        if name == wanted or (is_visible and not wanted):
            link = next((link for key, link in sheet.items() if key.endswith("}id")), "")
            rows = _elements(archive, parts[link].strip("./"), "row")
            yield from _xlsx_sheet(name, rows, shared, padded, stale)


def _xlsx_sheet(
    name: str, rows: Iterator[Element], shared: list[int], padded: dict[str, int], stale: bool
) -> Iterator[_Block]:
    # XlsxWriter stores 0 for every formula, and asks the spreadsheet to work them out on opening.
    placeholders = []
    for number, column, cell in _xlsx_cells(rows):
        space = cell.tag.removesuffix("c")
        kind, value = cell.get("t", "n"), cell.findtext(space + "v")
        is_formula = cell.find(space + "f") is not None
        is_empty_text = kind == "str" and value == ""
        shown = None
        if is_formula and not value and not is_empty_text:
            shown = UNCOMPUTED
        elif kind == "n" and value and (digits := padded.get(cell.get("s", "0"), 0)):
            shown = value.removesuffix(".0").zfill(digits)
        length = shared[int(value)] if kind == "s" and value else 0
        block = _Block(name, range(number, number + 1), range(column, column + 1), length, shown)
        yield block
        if is_formula and value == "0" and stale:
            placeholders.append(block._replace(correction=UNCOMPUTED))
        elif is_formula and value:
            stale = False  # A real result shows that the zeros are real too.
    if stale:
        yield from placeholders


def _xlsx_cells(rows: Iterator[Element]) -> Iterator[tuple[int, int, Element]]:
    """Give the row and the column of each cell that holds something. A file need not state them."""
    number = 0
    for row in rows:
        number, column = int(row.get("r", number + 1)), 0
        for cell in row:
            letters, digits = re.split(r"(?=\d)|$", cell.get("r", ""), maxsplit=1)
            number, column = int(digits or number), _column_number(letters) or column + 1
            if len(cell):
                yield number, column, cell


def _ods(archive: ZipFile) -> Iterator[_Block]:
    # Calamine loads every sheet of this format. A sheet's name is on the tag that opens it.
    name, top = "", 1
    for event, element in iterparse(archive.open("content.xml"), ("start", "end")):
        if event == "start" and element.tag == _TABLE + "table":
            name, top = element.get(_TABLE + "name", ""), 1
        elif event == "end" and element.tag == _TABLE + "table-row":
            rows = range(top, top + int(element.get(_TABLE + "number-rows-repeated", 1)))
            yield from _ods_row(name, rows, element)
            top = rows.stop
            element.clear()


def _ods_row(sheet: str, rows: range, row: Element) -> Iterator[_Block]:
    left = 1
    for cell in row:
        columns = range(left, left + int(cell.get(_TABLE + "number-columns-repeated", 1)))
        left = columns.stop
        kind, is_formula = cell.get(_OFFICE + "value-type"), _TABLE + "formula" in cell.attrib
        text = "".join("".join(p.itertext()) for p in cell.iterfind(_TEXT + "p"))
        if not (kind or text or is_formula):
            continue
        shown = None
        if is_formula and not kind and not len(cell):
            shown = UNCOMPUTED
        elif re.fullmatch(r"0\d+", text) or (is_formula and "#" in text):
            shown = text
        spaces = sum(int(run.get(_TEXT + "c", 1)) for run in cell.iter(_TEXT + "s"))
        yield _Block(sheet, rows, columns, len(text) + spaces, shown)
