"""Bring the values of a 16-bit picture to 8 bits.

Such a file seldom says how many bits its sensor had. Stretching each picture to its brightest
value would erase its brightness, so the values are scaled by a number of bits.
"""

import re

import numpy as np
from PIL import Image

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File, Pixels
from cnnbook.files.pictures.opening import decoding

SENSOR_BITS = [8, 10, 12, 14, 16]
# An 8-bit picture that was widened shows its depth, however dark, in the step between its values.
_BITS_BY_STEP = {4: 10, 16: 12, 64: 14, 256: 16}
# Most programs widen to 16 bits with this step.
_USUAL_STEP = 257


def is_deep(file: File | Pixels, image: Image.Image) -> bool:
    """Tell from its header whether a picture has 16-bit values whose range is not stated."""
    if isinstance(file, Pixels) and isinstance(file.picture, np.ndarray):
        return file.picture.dtype == np.uint16
    layout = _layout(image)
    if image.format == "PPM":  # It states its largest value, and Pillow scales by that.
        return bool(re.search("65535|;16B", layout))
    if image.mode.startswith(("I", "F")):
        return "I;12" not in layout
    return bool(re.search(r"(RGB[AX]?|LA);16[BLN]", layout))


def deep_values(file: File | Pixels, image: Image.Image) -> np.ndarray:
    """Decode a picture that :func:`is_deep`, to (height, width, channels)."""
    if isinstance(file, Pixels) and isinstance(file.picture, np.ndarray):
        return np.atleast_3d(file.picture)
    if isinstance(file, Pixels) or image.mode.startswith(("I", "F")):
        return np.atleast_3d(_grey_values(image))
    # Pillow keeps only the high byte of a colour. Other pictures need no OpenCV.
    import cv2

    with file.open("rb") as stream:
        values = cv2.imdecode(np.frombuffer(stream.read(), "uint8"), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise InputError("its pixels are damaged")
    if image.format == "TIFF":
        image.info["orientation"] = 1  # OpenCV has turned it upright.
    return values[..., [2, 1, 0, 3][: values.shape[2]]]


def eight_bits(file: File | Pixels, image: Image.Image, bits: int | None) -> Image.Image:
    """Decode a picture. If it is deep, ``bits`` says what is white, or else that is guessed."""
    if is_deep(file, image):
        colours, alpha = split_alpha(deep_values(file, image))
        colours = _scaled(colours, bits or sensor_bits(colours))
        values = np.dstack([colours, _scaled(alpha, sensor_bits(alpha))])
        return Image.fromarray(values[..., 0] if values.shape[2] == 1 else values)
    if image.mode.startswith("I"):
        stated_bits = 12 if "I;12" in _layout(image) else 16
        return Image.fromarray(_scaled(_grey_values(image), stated_bits))
    with decoding():
        image.load()
    return image


def split_alpha(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the channels of grey or colour, and that of opacity, which may have no channel."""
    count = 3 if values.shape[2] > 2 else 1
    return values[..., :count], values[..., count:]


def sensor_bits(values: np.ndarray) -> int:
    """Give the fewest bits that a sensor could have had, to give these values."""
    bits = next(bits for bits in SENSOR_BITS if _fits(values, bits))
    if bits == 16:
        return bits
    used = np.flatnonzero(np.bincount(values.ravel())[: 2**bits])
    step = int(np.gcd.reduce(used))
    if step and step % _USUAL_STEP == 0:
        return 16
    return max(bits, _BITS_BY_STEP.get(step, 8))


def _fits(values: np.ndarray, bits: int) -> bool:
    """Tell whether all but hot pixels fit. Those are rare and, unlike stars, stand alone."""
    over = (values >= 2**bits).max(axis=2, initial=False)
    touching = (over[1:] & over[:-1]).sum() + (over[:, 1:] & over[:, :-1]).sum()
    return bool(4 * touching <= over.sum() <= over.size / 500)


def _scaled(values: np.ndarray, bits: int) -> np.ndarray:
    return (values >> (bits - 8)).clip(max=255).astype("uint8")


def _grey_values(image: Image.Image) -> np.ndarray:
    with decoding():
        image.load()
    values = np.asarray(image)
    if image.mode == "F" or values.min() < 0 or values.max() >= 2**16:
        raise InputError("its pixels are signed or have 32 bits. Save it with 8 or 16")
    return values


def _layout(image: Image.Image) -> str:
    """Give Pillow's name for the way in which a file stores its pixels, until they are loaded."""
    tiles = getattr(image, "tile", None)
    return str(tiles[0].args) if tiles else ""
