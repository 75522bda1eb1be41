"""Find the classes in masks that are saved as pictures, and number them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from cnnbook.errors import InputError
from cnnbook.files import mask_values
from cnnbook.files.folders import read_all
from cnnbook.files.in_memory import File
from cnnbook.files.mask_values import MAX_CLASSES, value_name
from cnnbook.files.notes import name_places
from cnnbook.files.pictures.opening import read_geometry
from cnnbook.files.shapes import same_proportions
from cnnbook.loop.crops import IGNORE

# Compression moves the black and the white of a JPEG by about this much.
JPEG_NOISE = 16
_BLENDED = (
    "The edges were probably blended by smooth resizing, a soft brush or JPEG compression. "
    "Save one value per class as PNG, and resize masks with the nearest neighbour."
)


class MaskFile(NamedTuple):
    """A mask on disk, or all background if there is no ``file``.

    ``size`` is its picture's (width, height), and ``values`` has each class's value in the files.
    If ``is_blended``, the pixels are first rounded to black or white.
    """

    file: File | None
    size: tuple[int, int]
    values: list[int]
    labels: Sequence[int]
    is_blended: bool

    def read(self) -> np.ndarray:
        if self.file is None:
            return np.zeros(self.size[::-1], "uint8")
        stored = mask_values.read_values(self.file).values
        if self.is_blended:
            stored = np.where(stored > 127, 255, 0)
        mask = np.full(stored.shape, IGNORE, "uint8")
        for number, value in enumerate(self.values):
            mask[stored == value] = number
        return np.asarray(Image.fromarray(mask).resize(self.size, Image.Resampling.NEAREST))


class _Survey(NamedTuple):
    """What one mask holds.

    ``solid`` are the values that fill an area, ``colours`` those of its palette, and
    ``is_two_tone`` says that it is black and white but for its edges.
    """

    file: File
    size: tuple[int, int]
    values: set[int]
    solid: set[int]
    colours: dict[int, tuple[int, ...]]
    is_lossy: bool
    is_two_tone: bool


def as_masks(
    pictures: Sequence[File], files: Sequence[File | None], notes: list[str]
) -> tuple[list[MaskFile], list[str]]:
    """Give each picture's mask, and the classes' names, which are their values in the files."""
    surveys = {survey.file: survey for survey in read_all(_survey, list(filter(None, files)))}
    _check_palettes(list(surveys.values()))
    is_blended = _are_blended(list(surveys.values()))
    if is_blended:
        notes.append("The masks' edges are blended, so each pixel is taken as black or white.")
        for file, survey in surveys.items():
            surveys[file] = survey._replace(values={255 if v > 127 else 0 for v in survey.values})
    values = _class_values(list(surveys.values()), notes)
    if len(values) > 3 and _count_upwards(list(surveys.values())):
        notes.append("Each number is taken as a class, though the masks may number their objects.")

    masks, resized = [], []
    for picture, mask in zip(pictures, files, strict=True):
        size, labels = read_geometry(picture).size, [0]
        if mask is not None:
            survey = surveys[mask]
            labels = [number for number, value in enumerate(values) if value in survey.values]
            if survey.size != size:
                _check_proportions(survey, size)
                resized.append(mask)
        masks.append(MaskFile(mask, size, values, labels, is_blended))
    if resized:
        notes.append(f"Resized to fit their pictures: {name_places(resized)}")
    return masks, list(map(value_name, values))


def _survey(file: File) -> _Survey:
    values, palette, is_lossy = mask_values.read_values(file)
    present = mask_values.distinct(values)
    if len(present) > 256:  # too many for blended greys, and too many to keep
        raise _too_many_values(file, len(present))
    colours = {value: tuple(palette[3 * value : 3 * value + 3]) for value in present if palette}
    # Grey that fills a square of 5×5 is a class of its own, and no edge.
    noise = JPEG_NOISE if is_lossy else 0
    is_grey = (values > noise) & (values < 255 - noise)
    for _ in range(4):
        is_grey = is_grey[1:, 1:] & is_grey[:-1, 1:] & is_grey[1:, :-1] & is_grey[:-1, :-1]
    is_two_tone = max(present) <= 255 and not palette and not is_grey.any()
    size = values.shape[1], values.shape[0]
    return _Survey(file, size, present, mask_values.solid(values), colours, is_lossy, is_two_tone)


def _are_blended(surveys: list[_Survey]) -> bool:
    """Tell whether masks of black and white have soft edges. Soft edges of more classes raise."""
    solid = set().union(*(survey.solid for survey in surveys))
    for survey in surveys:
        thin = [value for value in survey.values - solid if MAX_CLASSES <= value != 255]
        is_crowded = len(survey.values - {IGNORE}) > MAX_CLASSES
        if not (thin or is_crowded or survey.is_lossy):
            continue
        if all(each.is_two_tone for each in surveys):
            return True
        if is_crowded:
            raise _too_many_values(survey.file, len(survey.values))
        if thin:
            name = value_name(thin[0])
            raise InputError(f"{survey.file} has the value {name} only in thin lines. {_BLENDED}")
        raise InputError(
            f"{survey.file} is a JPEG, and the masks are not black and white. {_BLENDED}"
        )
    return False


def _class_values(surveys: list[_Survey], notes: list[str]) -> list[int]:
    """List the values that stand for classes. White marks pixels to ignore among class numbers."""
    holder = {value: survey.file for survey in reversed(surveys) for value in survey.values}
    values = sorted(holder)
    *rest, top = values
    if not rest:
        raise InputError(
            f"Every pixel of {holder[top]} and of the other masks reads as {value_name(top)}, "
            "so there is only one class. Save the class numbers as 8-bit grey PNG files."
        )
    if top in (255, 65535) and len(rest) > 1 and rest[-1] < MAX_CLASSES:
        if not any(survey.values - {0} > {top} for survey in surveys):
            raise InputError(
                f"{holder[top]} marks its objects with {top}, but {holder[rest[-1]]} marks them "
                f"with {rest[-1]}. Give each class the same number in every mask."
            )
        notes.append(f"The value {top} marks pixels to ignore.")
        return rest
    if len(values) > MAX_CLASSES:
        raise InputError(
            f"{holder[top]} and the other masks have {len(values)} values in all, "
            f"and the limit is {MAX_CLASSES} classes."
        )
    return values


def _count_upwards(surveys: list[_Survey]) -> bool:
    """Tell whether each mask holds 0, 1, 2 and so on without a gap, and not all go equally far."""
    counts = {len(survey.values) for survey in surveys}
    return len(counts) > 1 and all(max(each.values) < len(each.values) for each in surveys)


def _check_palettes(surveys: list[_Survey]) -> None:
    first: dict[int, _Survey] = {}
    for survey in surveys:
        for index, colour in survey.colours.items():
            other = first.setdefault(index, survey)
            if other.colours[index] != colour:
                raise InputError(
                    f"{other.file} and {survey.file} give different colours to palette index "
                    f"{index}, so it may not be one class. Save all masks with one palette."
                )


def _check_proportions(survey: _Survey, size: tuple[int, int]) -> None:
    if same_proportions(survey.size, size):
        return
    width, height = survey.size
    message = f"{survey.file} is {width}×{height}, but its picture is {size[0]}×{size[1]}."
    if (height, width) == size:
        message += " The picture may have an EXIF rotation that the mask lacks."
    raise InputError(message)


def _too_many_values(file: File, count: int) -> InputError:
    return InputError(
        f"{file} has {count:,} values, and the limit is {MAX_CLASSES} classes. {_BLENDED}"
    )
