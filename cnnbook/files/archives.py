"""List the files in a zip archive, to be read where they are. Nothing is written to disk."""

import io
import zipfile
import zlib
from functools import partial
from pathlib import Path

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File, Packed

MAX_FILES = 1_000_000
MAX_FILE_BYTES = 400_000_000
# An archive may unpack to the first of these, or to the second times its own size.
FREE_BYTES, MAX_RATIO = 1_000_000_000, 100
_LOCKED, _UTF8 = 0x1, 0x800
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError
# A workbook is a zip archive too, with one of these in it.
_OF_WORKBOOKS = {"[Content_Types].xml", "mimetype"}


def is_zip(file: File) -> bool:
    """Tell an archive by its ending or, for a file object that has none, by its contents."""
    if file.suffix or isinstance(file, Path):
        return file.suffix.lower() == ".zip"
    try:
        with zipfile.ZipFile(file.open()) as archive:
            return _OF_WORKBOOKS.isdisjoint(archive.namelist())
    except _DAMAGE:
        return False


def list_zip(path: File, encoding: str | None) -> dict[str, Packed]:
    """Give each file in an archive by its path there. ``encoding`` is that of unmarked names."""
    try:
        archive = zipfile.ZipFile(path if isinstance(path, Path) else path.open("rb"))
    except _DAMAGE as error:
        raise InputError(f"{path} is not a zip archive, or is damaged or incomplete.") from error
    _check_limits(path, archive)
    files = {}
    for entry, name in _names(archive, encoding).items():
        name = name.replace("\\", "/").lstrip("/")
        if name and not name.endswith("/"):
            title = f"{path}/{name}"
            files[name] = Packed(title, partial(_read, archive, entry, title))
    return files


def _check_limits(path: File, archive: zipfile.ZipFile) -> None:
    entries = archive.infolist()
    if len(entries) > MAX_FILES:
        raise InputError(f"{path} holds more than the limit of {MAX_FILES:,} files.")
    size = archive.fp.seek(0, io.SEEK_END) if archive.fp else 0
    most = max(FREE_BYTES, MAX_RATIO * size)
    if sum(entry.file_size for entry in entries) > most:
        raise InputError(f"{path} unpacks to over its limit of {most / 1e9:,.0f} GB.")
    if any(entry.flag_bits & _LOCKED for entry in entries):
        raise InputError(f"{path} is locked by a password. Unpack it first.")
    # Python puts no bound on what one read of the other methods unpacks to.
    if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise InputError(f"{path} is packed by another method than Deflate. Unpack it first.")


def _names(archive: zipfile.ZipFile, encoding: str | None) -> dict[zipfile.ZipInfo, str]:
    """Decode the names. macOS writes UTF-8 and Windows its own encoding, and neither says so.

    Names are too short to detect an encoding by, so the bytes that are not UTF-8 stay as they are.
    """
    names = {}
    for entry in archive.infolist():
        name = entry.orig_filename
        if not (entry.flag_bits & _UTF8 or name.isascii()):
            try:
                name = name.encode("cp437").decode(encoding or "utf-8", "surrogateescape")
            except LookupError as error:
                raise InputError(f"There is no text encoding called {encoding!r}.") from error
        names[entry] = name
    return names


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, title: str) -> bytes:
    if entry.file_size > MAX_FILE_BYTES:
        raise InputError(f"{title} is over the limit of {MAX_FILE_BYTES // 10**6} MB in a zip")
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size + 1)
    except _DAMAGE as error:
        raise InputError(f"{title} is damaged: {error}") from error
