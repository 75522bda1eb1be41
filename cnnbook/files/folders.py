"""Find the files and the pictures in a folder or a zip archive, and read them in batches."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from natsort import natsort_keygen, ns
from tqdm import tqdm

from cnnbook.errors import InputError
from cnnbook.files.archives import is_zip, list_zip
from cnnbook.files.in_memory import File
from cnnbook.files.notes import left_out
from cnnbook.files.pictures import read_header
from cnnbook.files.pictures.opening import SUFFIXES

CLUTTER = re.compile(
    r"\..*|__MACOSX|__pycache__|@eaDir|Icon\r|Thumbs\.db|desktop\.ini"
    r"|~\$.*|\$RECYCLE\.BIN|System Volume Information",  # Office's locks, and a drive's own folders
    re.I,
)
BATCH_SIZE = 16

# The names on the way from a folder to something inside it.
Route = tuple[str, ...]
Given = TypeVar("Given")
Read = TypeVar("Read")

natural = natsort_keygen(alg=ns.IGNORECASE)


def find_pictures(folder: Path | str) -> tuple[list[Path], list[str]]:
    """List the pictures in a folder and all below it, with 2 before 10, and note the other files.

    A file counts if its name or its content is a picture's, so a damaged one is not passed over.
    """
    return pictures_in(Path(folder))  # type: ignore[return-value]


def pictures_in(source: File, encoding: str | None = None) -> tuple[list[File], list[str]]:
    """Do as :func:`find_pictures` does, for a folder or a zip archive."""
    files, notes = find_files(source, encoding)
    pictures, others = [], []
    for file in files.values():
        if is_picture(file):
            pictures.append(file)
        else:
            others.append(file)
    if not pictures:
        raise InputError(f"{source} holds no pictures")
    return pictures, notes + left_out(others, "for not being a picture")


def is_picture(file: File) -> bool:
    """Tell whether a file has the ending of a picture, or the header of one."""
    if SUFFIXES.fullmatch(file.suffix):
        return True
    try:
        read_header(file)
    except (InputError, OSError):
        return False
    return True


def is_folder_or_zip(source: File) -> bool:
    return (isinstance(source, Path) and source.is_dir()) or is_zip(source)


def find_files(source: File, encoding: str | None = None) -> tuple[dict[Route, File], list[str]]:
    """Give each file in a folder or a zip by its route, in natural order, and note the clutter."""
    clutter: Counter[str] = Counter()
    empty: list[Path] = []
    if isinstance(source, Path) and source.is_dir():
        files = dict(_walk(source, (), {source.resolve()}, clutter, empty))
    elif is_zip(source):
        files = dict(_in_zip(source, encoding, clutter))
    else:
        raise NotADirectoryError(f"There is no folder at {source}")
    notes = left_out(empty, "as empty folders")
    if clutter:
        names = ", ".join(f"{name} ({count:,})" for name, count in clutter.most_common(20))
        notes.append(f"Ignored hidden and system files: {names}.")
    return files, notes


def read_batches(
    read: Callable[[Given], Read], files: Sequence[Given], progress: bool
) -> Iterator[list[Read]]:
    """Yield lists of what ``read`` gives for each file, in order."""
    # Pillow decodes outside Python's lock. More threads could hold too many huge pictures at once.
    with (
        ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool,
        tqdm(total=len(files), unit="file", leave=False, disable=None if progress else True) as bar,
    ):
        for start in range(0, len(files), BATCH_SIZE):
            batch = list(pool.map(read, files[start : start + BATCH_SIZE]))
            yield batch
            bar.update(len(batch))


def read_all(read: Callable[[Given], Read], files: Sequence[Given]) -> list[Read]:
    """Give what ``read`` gives for each file, using several cores."""
    return [each for batch in read_batches(read, files, progress=False) for each in batch]


def _walk(
    folder: Path, route: Route, above: set[Path], clutter: Counter[str], empty: list[Path]
) -> Iterator[tuple[Route, File]]:
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: (natural(entry.name), entry.name))
    if route and not entries:
        empty.append(folder)
    for entry in entries:
        path, inner = folder / entry.name, (*route, entry.name)
        if CLUTTER.fullmatch(entry.name):
            clutter[_kind_of_clutter(entry.name)] += 1
        elif not entry.is_dir():
            yield inner, path
        # Links are followed, except back into a folder that holds them.
        elif path.resolve() not in above:
            yield from _walk(path, inner, above | {path.resolve()}, clutter, empty)


def _in_zip(
    source: File, encoding: str | None, clutter: Counter[str]
) -> Iterator[tuple[Route, File]]:
    packed = list_zip(source, encoding)
    for name in sorted(packed, key=natural):
        route = tuple(step for step in name.split("/") if step not in ("", "."))
        if hidden := [step for step in route if CLUTTER.fullmatch(step)]:
            clutter[_kind_of_clutter(hidden[0])] += 1
        else:
            yield route, packed[name]


def _kind_of_clutter(name: str) -> str:
    return "._*" if name.startswith("._") else name.strip()
