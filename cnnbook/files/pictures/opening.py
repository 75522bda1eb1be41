"""Open a picture file within the limits, whatever is wrong with its metadata.

``PIL.Image.open`` takes its size limit from a global that belongs to the whole process, so this
calls the readers of the formats directly.
"""

import io
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pi_heif
from PIL import (
    AvifImagePlugin,
    BmpImagePlugin,
    GifImagePlugin,
    Image,
    JpegImagePlugin,
    PngImagePlugin,
    PpmImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)
from PIL.ExifTags import Base as Tag
from PIL.ImageFile import ImageFile

from cnnbook.errors import InputError
from cnnbook.files.in_memory import READING, File, Pixels

SUFFIXES = re.compile(r"\.(jpe?g|jfif|png|webp|bmp|gif|tiff?|hei[cf]|avif|p[bgp]m)", re.I)
# The largest phone cameras have 200 megapixels.
MAX_PIXELS = 250_000_000
MAX_BYTES = 2_000_000_000
# What Pillow raises for a damaged file depends on where the damage is.
_DAMAGE = OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class _Jpeg(JpegImagePlugin.JpegImageFile):
    def getexif(self) -> Image.Exif:
        # Pillow reads the resolution from here as it opens the file, and can fail on it.
        return Image.Exif()


class _Tiff(TiffImagePlugin.TiffImageFile):
    getexif = _Jpeg.getexif

    def _setup(self) -> None:
        # Pillow would turn the picture as it loads it, and compute with the resolution.
        self.info["orientation"] = self.tag_v2.pop(Tag.Orientation, 0) or 1
        self.tag_v2.pop(Tag.ResolutionUnit, None)
        super()._setup()

    def load_prepare(self) -> None:
        # Pillow would apply its own limit here.
        ImageFile.load_prepare(self)


def _png(file: IO[bytes]) -> ImageFile:
    with suppress(*_DAMAGE):
        return PngImagePlugin.PngImageFile(file)
    # A broken profile or a long comment stops Pillow. The picture is whole without them.
    file.seek(0)
    kept = [file.read(8)]
    while len(head := file.read(8)) == 8:
        chunk = head + file.read(min(int.from_bytes(head[:4]), MAX_BYTES) + 4)
        if head[4:5].isupper() or head[4:] in (b"tRNS", b"eXIf"):
            kept.append(chunk)
    return PngImagePlugin.PngImageFile(io.BytesIO(b"".join(kept)))


_READERS: dict[str, Callable[[IO[bytes]], ImageFile]] = {
    "JPEG": _Jpeg,
    "PNG": _png,
    "WEBP": WebPImagePlugin.WebPImageFile,
    "BMP": BmpImagePlugin.BmpImageFile,
    "GIF": GifImagePlugin.GifImageFile,
    "TIFF": _Tiff,
    "PPM": PpmImagePlugin.PpmImageFile,
    "AVIF": AvifImagePlugin.AvifImageFile,
}


@contextmanager
def decoding() -> Iterator[None]:
    """Blame the file for a failure. Only Pillow's own work goes in here, so that our bugs show."""
    try:
        yield
    except (*_DAMAGE, Image.DecompressionBombError) as error:
        raise InputError(" ".join(str(error).split())) from error


@contextmanager
def open_picture(file: File | Pixels) -> Iterator[Image.Image]:
    """Open a picture, and add its name to any InputError that is raised while it is open."""
    if isinstance(file, Pixels):
        with _blaming(file):
            yield _as_image(file.picture)
        return
    if isinstance(file, Path):
        _check_size(file)
    with file.open("rb") as stream:
        with _blaming(file), decoding():
            image = _read_header(stream)
        if image is None:
            raise InputError(f"{file} is not a picture in a known format, or is damaged")
        if image.width * image.height > MAX_PIXELS:
            raise InputError(f"{file} is over the limit of {MAX_PIXELS // 10**6} megapixels")
        with _blaming(file):
            yield image


def upright(pixels: Image.Image, source: Image.Image) -> Image.Image:
    """Turn decoded pixels as their file's metadata says."""
    turn = _TURNS.get(_orientation(source))
    return pixels if turn is None else pixels.transpose(turn)


class Geometry(NamedTuple):
    """A picture's (width, height) as its file stores it, and EXIF's number for how to turn it."""

    stored_size: tuple[int, int]
    orientation: int

    @property
    def size(self) -> tuple[int, int]:
        """The (width, height) when it is upright."""
        width, height = self.stored_size
        return (height, width) if self.orientation in (5, 6, 7, 8) else (width, height)

    def upright_points(self, points: np.ndarray) -> np.ndarray:
        """Move (x, y) points, in fractions of the sides, from the stored picture to the upright."""
        x, y = points.T
        moves = {
            2: (1 - x, y),
            3: (1 - x, 1 - y),
            4: (x, 1 - y),
            5: (y, x),
            6: (1 - y, x),
            7: (1 - y, 1 - x),
            8: (y, 1 - x),
        }
        return np.column_stack(moves.get(self.orientation, (x, y)))


def read_geometry(file: File) -> Geometry:
    with open_picture(file) as image:
        return Geometry(image.size, _orientation(image))


@contextmanager
def _blaming(file: File | Pixels) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file} cannot be read as a picture: {error}") from error


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if size == 0 or not path.is_file():
        raise InputError(f"{path} is empty, or is not a file")
    if size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**9} GB for a picture")


def _read_header(file: IO[bytes]) -> ImageFile | None:
    """Open a file with the reader that its first bytes call for, if there is one."""
    start = file.read(16)
    readers = []
    for name, reader in _READERS.items():
        _, accepts = Image.OPEN[name]
        if accepts and accepts(start) is True:
            readers.append(reader)
    if start[4:8] == b"ftyp":
        readers.append(pi_heif.HeifImageFile)
    for reader in readers:
        file.seek(0)
        with suppress(SyntaxError):
            return reader(file)
    return None


def _as_image(picture: np.ndarray | Image.Image) -> Image.Image:
    if isinstance(picture, Image.Image):
        with READING, decoding():
            image = picture.copy()
        return image.convert("RGB") if image.mode in ("YCbCr", "HSV", "LAB") else image
    shape = picture.shape
    if not (picture.size and len(shape) in (2, 3) and shape[2:] <= (4,)):
        raise InputError(f"it is shaped {shape}, not (height, width) with up to 4 channels last")
    if picture.dtype == np.uint16:
        picture = picture >> 8  # as Pillow does with such a file; depth.py reads all the bits
    elif picture.dtype.kind not in "buif" or not -1e-3 < picture.min() <= picture.max() < 255.5:
        raise InputError("its values must be from 0 to 255, or fractions from 0 to 1")
    elif picture.dtype.kind in "bf":
        white = 1 if picture.max() < 1.001 else 255
        picture = np.rint(picture * (255 / white))
    if shape[2:] == (1,):
        picture = picture[..., 0]
    return Image.fromarray(picture.astype("uint8"))


def _orientation(image: Image.Image) -> int:
    """Give EXIF's orientation. ``ImageOps.exif_transpose`` loses it if another tag is broken."""
    try:
        value = image.info.get("orientation") or _scan_exif(image.info.get("exif"))
        # Pillow also looks in XMP, and in a PNG's texts.
        value = value or Image.Image.getexif(image).get(Tag.Orientation, 1)
        is_byte = isinstance(value, bytes) and not value.isdigit()
        return ord(value) if is_byte else int(value)
    except _DAMAGE:
        return 1


def _scan_exif(exif: object) -> bytes | None:
    """Find the orientation's entry alone. Pillow gives up at a broken one that comes before it."""
    data = exif.removeprefix(b"Exif\0\0") if isinstance(exif, bytes) else b""
    order = "<" if data.startswith(b"II") else ">"
    with suppress(struct.error):
        (start,) = struct.unpack_from(order + "I", data, 4)
        (count,) = struct.unpack_from(order + "H", data, start)
        for entry in range(count):
            tag, kind, value = struct.unpack_from(order + "HH4x4s", data, start + 2 + 12 * entry)
            # As a byte, text, a short or a long, it has one byte that is not zero.
            if tag == Tag.Orientation and kind in (1, 2, 3, 4):
                return value[: (1, 1, 2, 4)[kind - 1]].strip(b"\0")
    return None
