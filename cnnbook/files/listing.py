"""List what a folder or a zip archive holds, once, for every format to look at."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cnnbook.errors import InputError
from cnnbook.files import folders
from cnnbook.files.entries import Entry
from cnnbook.files.folders import Route
from cnnbook.files.in_memory import File
from cnnbook.files.mask_finding import find_masks
from cnnbook.files.notes import left_out
from cnnbook.files.pairing import NameIndex
from cnnbook.files.parts import role
from cnnbook.files.tables.columns import Table

# Files with these endings are not opened to see whether they are pictures.
_NO_PICTURES = re.compile(r"\.(csv|tsv|jsonl?|txt|xml|ya?ml|md)")
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass
class Listing:
    """The files of a source. Each is a picture, a mask or another file.

    Attributes
    ----------
    masks
        Each mask's picture, if it has one.
    is_one_file
        The source is a table that was given alone. It is then the only one of ``others``.
    tables
        Those of ``others`` that have been read as tables, so that none is read twice.
    problems
        Why the rest of those that were tried are no tables.
    """

    source: File
    pictures: list[Entry]
    masks: dict[Entry, Entry | None]
    others: list[Entry]
    notes: list[str]
    is_one_file: bool = False
    tables: dict[Entry, Table] = field(default_factory=dict)
    problems: dict[Entry, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The name of the source itself, even if it was given as ``.``."""
        return entry_on_disk(self.source).name

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self.pictures)

    @cached_property
    def stems(self) -> set[str]:
        """The pictures' stems, in lower case."""
        return {picture.stem.casefold() for picture in self.pictures}

    def ending_in(self, *suffixes: str) -> list[Entry]:
        return [entry for entry in self.others if entry.suffix in suffixes]

    def beside_pictures(self, suffix: str) -> list[Entry]:
        """List the files with this ending that have the stem of a picture."""
        return [entry for entry in self.ending_in(suffix) if entry.stem.casefold() in self.stems]


def list_source(source: File, encoding: str | None) -> Listing:
    """List a folder, a zip archive or one table. ``encoding`` is for names that are not UTF-8."""
    if not folders.is_folder_or_zip(source):
        return Listing(source, [], {}, [entry_on_disk(source)], [], is_one_file=True)
    files, notes = folders.find_files(source, encoding)
    entries = []
    for route, file in files.items():
        names = tuple(_readable(name, encoding) for name in route)
        entries.append(Entry(names[:-1], names[-1], file))
    copies = _second_copies(entries)
    notes += left_out(copies, "as second copies of the files of the same paths further out")

    pictures, others = [], []
    for entry in _without(entries, copies):
        if not _NO_PICTURES.fullmatch(entry.suffix) and folders.is_picture(entry.file):
            pictures.append(entry)
        else:
            others.append(entry)
    masks = find_masks(pictures)
    return Listing(source, _without(pictures, list(masks)), masks, others, notes)


def entry_on_disk(file: File) -> Entry:
    """Make an entry for a file that is in no listing, with all the folders above it."""
    *above, name = Path(os.path.abspath(str(file))).parts  # noqa: PTH100  (links stay as they are)
    return Entry(tuple(above), name, file)


def is_undecoded(name: str) -> bool:
    """Tell whether a name has bytes that could not be decoded."""
    return bool(_UNDECODED.search(name))


def encoding_question(source: File, name: str) -> InputError:
    shown = name.encode(errors="surrogateescape")
    return InputError(
        f"{source} has names that are not UTF-8, such as {shown!r}. Give their encoding with "
        "--encoding, such as gbk for Chinese, shift_jis for Japanese or cp850 for Western Europe."
    )


def _readable(name: str, encoding: str | None) -> str:
    if name.isascii():
        return name
    if is_undecoded(name):
        # Python leaves such bytes as they are, under an ASCII locale even those of UTF-8.
        try:
            name = name.encode(errors="surrogateescape").decode(
                encoding or "utf-8", "surrogateescape"
            )
        except LookupError as error:
            raise InputError(f"There is no text encoding called {encoding!r}.") from error
    return unicodedata.normalize("NFC", name)  # macOS stores an accent apart from its letter.


def _without(entries: Sequence[Entry], unwanted: Sequence[Entry]) -> list[Entry]:
    dropped = set(unwanted)
    return [entry for entry in entries if entry not in dropped]


def _second_copies(entries: Sequence[Entry]) -> list[Entry]:
    """Find the files that stand again deeper down, as when an archive is unpacked into itself."""
    by_route = {(entry.folders, entry.name): entry for entry in entries}
    present = {entry.folders for entry in entries}
    outer = {route: [r for r in _shortened(route) if r in present] for route in present}
    copies = []
    for entry in entries:
        twins = (by_route.get((route, entry.name)) for route in outer[entry.folders])
        if any(twin and _are_same(twin.file, entry.file) for twin in twins):
            copies.append(entry)
    return copies


def _shortened(route: Route) -> list[Route]:
    """Give a route without each run of the folders above its last, unless one of them is a part."""
    return [
        route[:start] + route[stop:]
        for stop in range(1, len(route))
        for start in range(stop)
        if not any(map(role, route[start:stop]))
    ]


def _are_same(one: File, other: File) -> bool:
    try:
        with one.open("rb") as first, other.open("rb") as second:
            digests = [hashlib.file_digest(file, "sha1").digest() for file in (first, second)]
    except (InputError, OSError):
        return False
    return digests[0] == digests[1]
