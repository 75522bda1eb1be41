"""Read masks, which are PNG files with a class number for each pixel, as people save them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cnnbook.errors import InputError
from cnnbook.files.annotated import Annotated, read_annotated
from cnnbook.files.picture_formats import decoding, open_picture, upright
from cnnbook.files.pictures import read_picture
from cnnbook.loop.views import IGNORE, View, cut_views

MAX_CLASSES = 64
# A colour is held as one number above all the greys.
_COLOUR = 2**24
_BLENDED = (
    "The edges were probably blended by smooth resizing, a soft brush or JPEG compression. "
    "Save one value per class, and resize masks with the nearest neighbour"
)


class Survey(NamedTuple):
    """A mask's values, those of them that fill some 2×2 square, and their colours in a palette."""

    values: set[int]
    solid: set[int]
    palette: dict[int, tuple[int, ...]]


def read_folders(
    images: Path | str, masks: Path | str, *, side: int, most: int = 500
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Read pictures and their masks, in a shuffled order that is always the same.

    Parameters
    ----------
    images, masks
        Folders. A picture's mask is a PNG file of the same size, with the same stem. It may hold
        greys of any depth, palette indices or colours. 255 marks pixels to ignore if the other
        values are class numbers below 64, and is otherwise a class.
    side
        Everything is squeezed to this height and width.
    most
        No more pictures than this are kept.

    Returns
    -------
    images, masks, names
        uint8 arrays shaped (count, side, side, 3) and (count, side, side), and each class's value
        in the files. Classes are numbered from 0 with no gaps, and pixels to ignore are 255.
    """
    examples, _ = read_annotated(images, masks, ".png", survey)
    classes = find_classes(examples)
    order = np.random.default_rng(0).permutation(len(examples))[:most]
    views = [View(number) for number in order]
    return *read_views(examples, classes, views, (side, side)), class_names(classes)


def read_views(
    examples: Sequence[Annotated], classes: list[int], views: list[View], shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Cut the same views, of one (height, width), from the pictures and from their masks."""
    longest = 3 * max(shape)
    images = cut_views(views, lambda i: read_picture(examples[i].picture, longest=longest), shape)
    return images, cut_views(views, lambda i: read_mask(examples[i].file, classes), shape)


def read_mask(path: Path, classes: list[int]) -> np.ndarray:
    """Replace each value by its place in ``classes``, or by ``IGNORE`` if it is not there."""
    values, _ = _read_values(path)
    mask = np.full(values.shape, IGNORE, "uint8")
    for number, value in enumerate(classes):
        mask[values == value] = number
    return mask


def survey(path: Path, shape: tuple[int, int]) -> Survey:
    """Check a mask against its picture's (height, width), and list what it holds."""
    values, palette = _read_values(path)
    if values.shape != shape:
        height, width = values.shape
        turned = ". The picture may have an EXIF rotation that the mask lacks"
        raise InputError(
            f"{path} is {width}×{height}, but its picture is {shape[1]}×{shape[0]}"
            + (turned if (width, height) == shape else "")
        )
    present = _distinct(values)
    if len(present - {IGNORE}) > MAX_CLASSES:
        raise InputError(
            f"{path} has {len(present)} values, and the limit is {MAX_CLASSES} classes. {_BLENDED}"
        )
    pairs = values[:, :-1] == values[:, 1:]
    squares = pairs[:-1] & pairs[1:] & (values[:-1, 1:] == values[1:, 1:])
    colours = {value: tuple(palette[3 * value : 3 * value + 3]) for value in present if palette}
    return Survey(present, _distinct(values[1:, 1:][squares]), colours)


def find_classes(examples: Sequence[Annotated]) -> list[int]:
    """List the values that stand for classes, from the :func:`survey` of every mask."""
    _check_palettes(examples)
    holder = {value: one.file for one in reversed(examples) for value in one.annotation.values}
    *rest, top = values = sorted(holder)
    if not rest:
        raise InputError(
            f"Every pixel of {holder[top]} and of the other masks reads as {class_names(values)[0]}"
            ", so there is only one class. Save the class numbers as 8-bit grey"
        )
    if top in (255, 65535) and len(rest) > 1 and rest[-1] < MAX_CLASSES:
        if not any(one.annotation.values - {0} > {top} for one in examples):
            raise InputError(
                f"{holder[top]} marks its objects with {top}, but {holder[rest[-1]]} marks them "
                f"with {rest[-1]}. Give each class the same number in every mask"
            )
        return rest
    solid = set().union(*(one.annotation.solid for one in examples))
    if thin := [value for value in rest[1:] if value >= MAX_CLASSES and value not in solid]:
        name = class_names(thin)[0]
        raise InputError(f"{holder[thin[0]]} has the value {name} only in thin lines. {_BLENDED}")
    if len(values) > MAX_CLASSES:
        raise InputError(
            f"{holder[top]} and the other masks have {len(values)} values in all, "
            f"and the limit is {MAX_CLASSES} classes"
        )
    return values


def class_names(classes: list[int]) -> list[str]:
    return [f"#{value - _COLOUR:06x}" if value >= _COLOUR else str(value) for value in classes]


def _check_palettes(examples: Sequence[Annotated]) -> None:
    first: dict[int, Annotated] = {}
    for one in examples:
        for index, colour in one.annotation.palette.items():
            other = first.setdefault(index, one)
            if other.annotation.palette[index] != colour:
                raise InputError(
                    f"{other.file} and {one.file} give different colours to palette index {index}, "
                    "so it may not be the same class. Save all masks with one palette, or as grey"
                )


def _read_values(path: Path) -> tuple[np.ndarray, list[int]]:
    with open_picture(path) as image:
        with decoding():
            image.load()
        pixels = upright(image, image)
        if image.mode == "P" or len(image.getbands()) == 1:
            values = np.asarray(pixels)
            return values.astype("uint8") if image.mode == "1" else values, image.getpalette() or []
        red, green, blue, alpha = np.moveaxis(np.asarray(pixels.convert("RGBA")), -1, 0)
    values = red
    if (coloured := (red != green) | (red != blue)).any():
        packed = _COLOUR + (red.astype("int32") << 16) + (green.astype("int32") << 8) + blue
        values = np.where(coloured, packed, red)
    return values * (alpha > 0), []


def _distinct(values: np.ndarray) -> set[int]:
    # A mask has long runs of one value, so only the start of each needs sorting.
    flat = values.ravel()
    return set(np.unique(np.append(flat[:1], flat[1:][flat[1:] != flat[:-1]])).tolist())
