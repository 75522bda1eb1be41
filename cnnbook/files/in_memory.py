"""Let bytes, a file object, an array or a PIL image stand where a path does."""

import io
import os
import shutil
import stat
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
from PIL import Image

# Two threads must not read from one file, or load one image, at the same time.
READING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Packed:
    """A file that has no path of its own, such as one in a zip. It opens as a path does."""

    title: str
    read: Callable[[], bytes]

    def open(self, mode: str = "rb") -> io.BytesIO:
        return io.BytesIO(self.read())

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.title).suffix

    def __str__(self) -> str:
        return self.title


@dataclass(frozen=True, eq=False)
class Pixels:
    """A picture that is decoded already."""

    title: str
    picture: np.ndarray | Image.Image

    def __str__(self) -> str:
        return self.title


File = Path | Packed
# What a caller may give in place of a file, and in place of a picture.
FileLike = File | str | bytes | IO[bytes] | IO[str]
Picture = FileLike | Pixels | Image.Image | np.ndarray


def as_file(item: FileLike, name: str) -> File:
    """Give a path or what opens like one, calling it ``name`` if it has no name of its own."""
    if isinstance(item, str | os.PathLike):
        return Path(item)
    if isinstance(item, Packed):
        return item
    if isinstance(item, bytes | bytearray | memoryview):
        return Packed(name, partial(bytes, item))
    title = _own_name(getattr(item, "name", None), name)
    if _can_rewind(item):
        return Packed(title, partial(_read_from_start, item))
    return Packed(title, partial(bytes, _as_bytes(item.read())))  # A pipe can be read only once.


def as_picture(item: Picture, name: str) -> File | Pixels:
    """Do as :func:`as_file` does, and take arrays and PIL images too."""
    if isinstance(item, Pixels):
        return item
    if isinstance(item, Image.Image):
        return Pixels(_own_name(getattr(item, "filename", None), name), item)
    if _is_file(item):
        return as_file(item, name)  # type: ignore[arg-type]
    return Pixels(name, np.asarray(item))


def as_pictures(items: Picture | Iterable[Picture]) -> list[File | Pixels]:
    """Apply :func:`as_picture` to one thing or to each of many, and name them by their places."""
    shape: tuple[int, ...] = getattr(items, "shape", ())
    is_one_array = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
    if is_one_array or _is_file(items) or isinstance(items, Image.Image | Pixels):
        return [as_picture(items, "<input 0>")]  # type: ignore[arg-type]
    return [as_picture(item, f"<input {n}>") for n, item in enumerate(items)]  # type: ignore[arg-type]


@contextmanager
def on_disk(item: FileLike, name: str) -> Iterator[Path]:
    """Yield a path as it is, or a temporary copy of a file object, for what takes only paths."""
    source = as_file(item, name)
    if isinstance(source, Path):
        yield source
        return
    # Windows cannot delete a file that a runtime still has mapped.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, name)
        with source.open("rb") as original, path.open("wb") as copy:
            shutil.copyfileobj(original, copy)
        yield path


def _is_file(item: object) -> bool:
    return isinstance(item, str | os.PathLike | bytes | bytearray | memoryview) or hasattr(
        item, "read"
    )


def _own_name(name: object, otherwise: str) -> str:
    return name if isinstance(name, str) and name else otherwise


def _can_rewind(file: IO) -> bool:
    # On Windows, a pipe claims to be seekable.
    with suppress(AttributeError, OSError):
        if stat.S_ISFIFO(os.fstat(file.fileno()).st_mode):
            return False
    return hasattr(file, "seekable") and file.seekable()


def _read_from_start(file: IO) -> bytes:
    with READING:
        file.seek(0)
        return _as_bytes(file.read())


def _as_bytes(content: str | bytes) -> bytes:
    # The mark at the start leaves no doubt about the encoding.
    return content.encode("utf-8-sig") if isinstance(content, str) else content
