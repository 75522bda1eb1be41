"""Read the values in a mask, which is a picture with a class for each pixel."""

from typing import NamedTuple

import numpy as np

from cnnbook.files.in_memory import File
from cnnbook.files.pictures.opening import decoding, open_picture, upright

MAX_CLASSES = 64
# A colour is held as one number above all the greys.
COLOUR = 2**24


class MaskValues(NamedTuple):
    """A number for each pixel, the palette if they are its indices, and whether it was a JPEG."""

    values: np.ndarray
    palette: list[int]
    is_lossy: bool


def read_values(file: File) -> MaskValues:
    """Read a mask upright, as greys of any depth, palette indices or colours."""
    with open_picture(file) as image:
        with decoding():
            image.load()
        pixels = upright(image, image)
        if image.format == "JPEG":
            return MaskValues(np.asarray(pixels.convert("L")), [], True)
        if image.mode == "1":
            return MaskValues(np.asarray(pixels).astype("uint8"), [], False)
        if len(image.getbands()) == 1:
            return MaskValues(np.asarray(pixels), image.getpalette() or [], False)
        red, green, blue, alpha = np.moveaxis(np.asarray(pixels.convert("RGBA")), -1, 0)
    values = red
    is_coloured = (red != green) | (red != blue)
    if is_coloured.any():
        packed = COLOUR + (red.astype("int32") << 16) + (green.astype("int32") << 8) + blue
        values = np.where(is_coloured, packed, red)
    return MaskValues(np.where(alpha > 0, values, 0), [], False)


def distinct(values: np.ndarray) -> set[int]:
    # A mask has long runs of one value, so only the start of each needs sorting.
    flat = values.ravel()
    starts = flat[1:][flat[1:] != flat[:-1]]
    return set(np.unique(np.append(flat[:1], starts)).tolist())


def solid(values: np.ndarray) -> set[int]:
    """Give the values that fill some 2×2 square. Those of a blended edge do not."""
    pairs = values[:, :-1] == values[:, 1:]
    squares = pairs[:-1] & pairs[1:] & (values[:-1, 1:] == values[1:, 1:])
    return distinct(values[1:, 1:][squares])


def value_name(value: int) -> str:
    return f"#{value - COLOUR:06x}" if value >= COLOUR else str(value)
