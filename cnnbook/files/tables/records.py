"""Turn JSON, JSON Lines, fastText's format and lists of pictures into a header and rows."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File
from cnnbook.files.pictures.opening import SUFFIXES
from cnnbook.files.tables.delimited import read_text
from cnnbook.files.tables.rows import SEVERAL, Row, check_size

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# Each takes up to 200 bytes of memory, however short it is in the file.
MAX_LISTS_AND_OBJECTS = 5_000_000
_STARTS_AS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
# In JSON Lines, one whole value follows another.
_STARTS_AS_LINES = re.compile(r"\s*[{\[][^\r\n]*[}\]][ \t]*[\r\n]\s*[{\[]")
_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?!\S)")
# A table can hold such labels too, and then its separator follows them.
_LABEL_IN_A_CELL = re.compile(r'__label__[^\s,;]+[,;]\S|^"')
_LISTED = re.compile(rf"(?P<file>[^,;\t]+{SUFFIXES.pattern}) +(?P<rest>[^,;|\t]+)", re.I)

# Whatever a JSON document holds. Only a look at it can tell more.
Json = Any
Record = dict[str, Json]
Records = Iterable[tuple[int, Record]]


def read_records(path: File, text: str) -> tuple[list[str], list[Row]] | None:
    """Give None for any other format. A row's number is its line's, or its place in an array."""
    if path.suffix.lower() in JSON_SUFFIXES or _STARTS_AS_JSON.match(text):
        return _tabulate(path, _json(path, text))
    top = [line for _, line in islice(_lines(text[:200_000]), 20)]

    def in_most_lines(test: Callable[[str], object]) -> bool:
        passed = [line for line in top if test(line[:1000]) or test(line[-200:])]
        return len(passed) > len(top) / 2

    if in_most_lines(_LABEL.search) and not in_most_lines(_LABEL_IN_A_CELL.search):
        return _tabulate(path, ((number, _fasttext(line)) for number, line in _lines(text)))
    if in_most_lines(_LISTED.fullmatch):
        return _tabulate(path, ((number, _listed(line)) for number, line in _lines(text)))
    return None


def read_json(path: File, encoding: str | None) -> Json:
    """Read a whole JSON file, within the limits."""
    text = read_text(path, encoding)
    check_json_size(path, text)
    return parse_json(path, text)


def check_json_size(path: File, text: str) -> None:
    """Refuse a document that would take gigabytes of memory, before it is parsed."""
    if text.count("[") + text.count("{") > MAX_LISTS_AND_OBJECTS:
        limit = f"{MAX_LISTS_AND_OBJECTS:,} lists and objects"
        raise InputError(f"{path} has more than the limit of {limit}.")
    check_size(path, cells=max(text.count(","), text.count('":')))


def parse_json(path: File, text: str, *, line: int = 1, as_typed: bool = False) -> Json:
    """Parse JSON that starts at some ``line`` of a file. ``as_typed`` keeps numbers as strings."""
    number = str if as_typed else None
    try:
        return json.loads(text, parse_int=number, parse_float=number, strict=False)
    except json.JSONDecodeError as error:
        cause = f"line {line + error.lineno - 1} is not JSON: {error.msg}"
    except RecursionError:
        cause = f"line {line} is nested too deeply"
    raise InputError(f"{path}, {cause}.")


def _lines(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate(io.StringIO(text, newline=None), 1)
    return ((number, line.strip()) for number, line in lines if line.strip())


def _fasttext(line: str) -> Record:
    return {"text": _LABEL.sub("", line).lstrip(" ,"), "label": _LABEL.findall(line)}


def _listed(line: str) -> Record:
    """Read a picture's name, and what follows it after spaces."""
    found = _LISTED.fullmatch(line)
    if found is None:
        return {"file": line}
    cells = found["rest"].split()
    return {"file": found["file"]} | {f"column {n}": cell for n, cell in enumerate(cells, 2)}


def _json(path: File, text: str) -> Records:
    check_json_size(path, text)
    # Numbers stay as typed, since a label such as 1.10 can be a code.
    if _STARTS_AS_LINES.match(text):
        for number, line in _lines(text):
            yield number, _record(parse_json(path, line, line=number, as_typed=True))
    else:
        yield from enumerate(map(_record, _items(parse_json(path, text, as_typed=True))), 1)


def _items(document: Json) -> Iterable[Json]:
    """Find the list of examples in a JSON document."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _under_header(document["columns"], document["data"])
    tables = {key: value for key, value in document.items() if _is_table(value)}
    if len(tables) == 1:
        return next(iter(tables.values()))
    if tables:
        return ({"split": key, **_record(item)} for key in tables for item in tables[key])
    if any(map(SUFFIXES.search, document)):
        return ({"file": key, "label": label} for key, label in document.items())
    return _by_columns(document)


def _is_table(value: Json) -> bool:
    return isinstance(value, list) and len(value) > 0 and isinstance(value[0], dict)


def _under_header(header: list[Json], rows: list[Json]) -> Iterator[Record]:
    for row in rows:
        yield dict(zip(map(str, header), _record(row).values(), strict=False))


def _by_columns(document: Record) -> Iterable[Record]:
    """Read a table that is written a column at a time, as pandas does, or else one example."""
    columns = list(document.values())
    if columns and all(isinstance(column, dict) for column in columns):
        return ({key: document[key].get(row) for key in document} for row in columns[0])
    if all(isinstance(column, list) for column in columns) and len(set(map(len, columns))) == 1:
        return (dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True))
    return [document]


def _record(item: Json) -> Record:
    if isinstance(item, list):
        return {f"column {number}": value for number, value in enumerate(item, 1)}
    if not isinstance(item, dict):
        return {"text": item}
    inner = {key: value for key, value in item.items() if isinstance(value, dict)}
    flat = {f"{key}.{name}": each for key in inner for name, each in inner[key].items()}
    return {key: value for key, value in item.items() if key not in inner} | flat


def _tabulate(path: File, records: Records) -> tuple[list[str], list[Row]]:
    header: dict[str, None] = {}
    rows: list[Row] = []
    for number, record in records:
        header.update(dict.fromkeys(record))
        check_size(path, rows=len(rows) + 1, cells=len(rows) * len(header))
        rows.append(Row(number, [_cell(record.get(key)) for key in header]))
    if not header:
        raise InputError(f"{path} is empty.")
    return list(header), rows


def _cell(value: Json) -> str:
    if isinstance(value, list):
        return SEVERAL.join(each for each in value if isinstance(each, str))
    if isinstance(value, bool):
        return json.dumps(value)
    # Half of a surrogate pair, as in a text that was cut short, could not be printed.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
