"""What a model is to learn of a picture, beyond a class: its boxes, or its mask."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image, ImageDraw

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File
from cnnbook.files.labels import fold, number_classes
from cnnbook.files.notes import name_places
from cnnbook.files.shapes import Annotation, Fitter, Shape

# A mask holds a byte per pixel, and 255 marks the pixels to ignore.
MAX_DRAWN_CLASSES = 254
FINER = 5


class Boxes(NamedTuple):
    """A picture's objects. ``boxes`` holds left, top, right and bottom, in its upright pixels."""

    boxes: np.ndarray
    labels: np.ndarray
    difficult: np.ndarray


class Mask(Protocol):
    """A class for each pixel of a picture. It is read only when it is needed."""

    @property
    def labels(self) -> Sequence[int]:
        """The classes that it holds."""

    def read(self) -> np.ndarray:
        """Give uint8 class numbers at the upright picture's size, with 255 for pixels to ignore."""


class DrawnMask(NamedTuple):
    """A mask that is made by drawing objects on the background, which is class 0."""

    size: tuple[int, int]
    shapes: list[Shape]
    numbers: list[int]

    @property
    def labels(self) -> Sequence[int]:
        return sorted({0, *self.numbers})

    def read(self) -> np.ndarray:
        mask = np.zeros(self.size[::-1], "uint8")
        areas = [_area(shape, self.size) for shape in self.shapes]
        # The largest are drawn first, so that a wall does not hide its windows.
        for index in np.argsort([-inside.sum() for _, inside in areas], kind="stable"):
            window, inside = areas[index]
            mask[window][inside] = self.numbers[index]
        return mask


def as_boxes(
    pictures: Sequence[File], annotations: Sequence[Annotation], notes: list[str]
) -> tuple[list[Boxes], list[str]]:
    """Give each picture's boxes, and the names of the classes that have an object."""
    _, shapes, labels, class_names = _fitted(pictures, annotations, notes)
    targets = []
    for own, numbers in zip(shapes, labels, strict=True):
        boxes = np.array([shape.box for shape in own], "float32").reshape(-1, 4)
        difficult = np.array([shape.difficult for shape in own], bool)
        targets.append(Boxes(boxes, np.array(numbers, int), difficult))
    return targets, class_names


def as_drawn_masks(
    pictures: Sequence[File], annotations: Sequence[Annotation], notes: list[str]
) -> tuple[list[DrawnMask], list[str]]:
    """Give each picture's mask, and the classes' names, of which the first is the background."""
    sizes, shapes, labels, names = _fitted(pictures, annotations, notes)
    if boxes := [shape.place for own in shapes for shape in own if not shape.is_outlined]:
        notes.append(f"Drawn as rectangles, since they have no outline: {name_places(boxes)}")
    class_names = ["background", *(name for name in names if fold(name) != "background")]
    if len(class_names) > MAX_DRAWN_CLASSES:
        raise InputError(
            f"{annotations[0].file} and the other annotations have {len(names):,} classes, and "
            f"the limit for masks is {MAX_DRAWN_CLASSES}."
        )
    renumbered = [class_names.index(name) if name in class_names else 0 for name in names]
    masks = [
        DrawnMask(size, own, [renumbered[label] for label in numbers])
        for size, own, numbers in zip(sizes, shapes, labels, strict=True)
    ]
    return masks, class_names


def _fitted(
    pictures: Sequence[File], annotations: Sequence[Annotation], notes: list[str]
) -> tuple[list[tuple[int, int]], list[list[Shape]], list[list[int]], list[str]]:
    """Give each picture's size, its objects and their class numbers, and the classes' names."""
    fitter = Fitter()
    fitted = list(map(fitter.fit, pictures, annotations))
    shapes = [own for _, own in fitted]
    numbers, class_names, merged = number_classes([shape.name for own in shapes for shape in own])
    if not class_names:
        raise InputError(f"{annotations[0].file} and the others hold no object that has an area.")
    notes += fitter.notes() + merged
    waiting = iter(numbers)
    labels = [[next(waiting) for _ in own] for own in shapes]
    return [size for size, _ in fitted], shapes, labels, class_names


def _area(shape: Shape, size: tuple[int, int]) -> tuple[tuple[slice, slice], np.ndarray]:
    """Give the rows and columns of an object's box, and mark the pixels in it that it covers."""
    left, top, right, bottom = shape.box
    start = np.floor([left, top]).astype(int)
    stop = np.ceil([right, bottom]).astype(int).clip(max=size)
    window = np.s_[start[1] : stop[1], start[0] : stop[0]]
    if shape.runs is not None:
        height, *runs = shape.runs
        inside = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(-1, height).T
        resized = Image.fromarray(inside).resize(size, Image.Resampling.NEAREST)
        return window, np.asarray(resized)[window].copy()
    rectangle = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    # Pillow fills every pixel that an outline touches. Drawn finer, only their centres count.
    width, height = (stop - start).tolist()
    image = Image.new("1", (FINER * width, FINER * height))
    for polygon in shape.polygons or [rectangle]:
        ImageDraw.Draw(image).polygon((FINER * (polygon - start)).ravel().tolist(), fill=1)
    return window, np.asarray(image.resize((width, height), Image.Resampling.NEAREST))
