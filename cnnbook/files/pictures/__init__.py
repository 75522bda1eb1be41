"""Read a picture file as a viewer would show it, whatever its name, format or colour mode."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from cnnbook.files.in_memory import File, Picture, Pixels, as_picture
from cnnbook.files.pictures import depth
from cnnbook.files.pictures.colours import to_srgb
from cnnbook.files.pictures.opening import decoding, open_picture, upright


class Header(NamedTuple):
    """A picture's longer side, and whether it has 16-bit values."""

    longest_side: int
    is_deep: bool


def read_picture(
    path: Picture, *, longest: int = 2048, sensor_bits: int | None = None
) -> np.ndarray:
    """Read a picture upright, in 8-bit sRGB colour, with no transparency.

    What is transparent becomes white, or black if the rest is too pale to show on white. Of a file
    with several frames or pages, the first is read.

    Parameters
    ----------
    path
        The format is told from the content, not from the name. It can also be a file object, a PIL
        image, or an array of grey, RGB or RGBA values: 0 to 255, fractions from 0 to 1, or uint16.
    longest
        A picture with a longer side than this is shrunk to it, keeping its proportions.
    sensor_bits
        For a 16-bit picture, how many of its bits are in use. The default is the fewest of 8, 10,
        12, 14 or 16 that hold its brightest value, apart from a few lone hot pixels.

    Returns
    -------
    numpy.ndarray
        uint8, shaped (height, width, 3).

    Raises
    ------
    ValueError
        If the file is not a picture, is damaged, or is past 250 megapixels or 2 GB.
    OSError
        If it cannot be opened.
    """
    file = as_picture(path, "<picture>")
    with open_picture(file) as image:
        scale = min(longest / max(image.size), 1)
        width, height = (max(round(scale * length), 1) for length in image.size)
        plain = _plain(file, image, (width, height), sensor_bits)
        plain.thumbnail((longest, longest))
        return np.array(to_srgb(plain, image))


def read_square(path: Picture, side: int, *, sensor_bits: int | None = None) -> np.ndarray:
    """Read a picture as :func:`read_picture` does, squeezed to (side, side, 3) with nothing cut."""
    file = as_picture(path, "<picture>")
    with open_picture(file) as image:
        plain = _plain(file, image, (side, side), sensor_bits)
        return np.array(to_srgb(plain.resize((side, side), reducing_gap=3), image))


def read_header(path: Picture) -> Header:
    """Check a picture without decoding it. Errors are as for :func:`read_picture`."""
    file = as_picture(path, "<picture>")
    with open_picture(file) as image:
        return Header(max(image.size), depth.is_deep(file, image))


def read_sensor_bits(file: File | Pixels) -> int:
    """Give the fewest bits that hold the colours of a 16-bit picture."""
    with open_picture(file) as image:
        colours, _ = depth.split_alpha(depth.deep_values(file, image))
        return depth.sensor_bits(colours)


def _plain(
    file: File | Pixels, image: Image.Image, at_least: tuple[int, int], sensor_bits: int | None
) -> Image.Image:
    """Decode a picture, upright and opaque, as grey, RGB or CMYK in 8 bits."""
    # A JPEG can be decoded at a half, a quarter or an eighth of its size, which is much quicker.
    image.draft(None, at_least)
    plain = upright(depth.eight_bits(file, image, sensor_bits), image)
    # Ink is kept for the profile that says what colour it is.
    has_ink = plain.mode == "CMYK" and image.info.get("icc_profile")
    with decoding():
        if plain.has_transparency_data:
            plain = plain.convert("RGBA")
        elif plain.mode not in ("L", "RGB") and not has_ink:
            plain = plain.convert("RGB")
    return _flattened(plain) if plain.mode == "RGBA" else plain


def _flattened(image: Image.Image) -> Image.Image:
    alpha = image.getchannel("A")
    strongest = np.asarray(alpha).max()
    solid = alpha.point([255 if value > 0.75 * strongest else 0 for value in range(256)])
    counts = np.reshape(image.histogram(solid), (4, 256))
    pale = counts.any() and not counts[:3, :128].any()
    background = Image.new("RGB", image.size, "black" if pale else "white")
    background.paste(image, mask=alpha)
    return background
