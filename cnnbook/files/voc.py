"""Read a folder of pictures with Pascal VOC's boxes into arrays, for the chapter on detection."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cnnbook.errors import InputError
from cnnbook.files.annotated import pair_folders
from cnnbook.files.formats.voc import read_annotation
from cnnbook.files.in_memory import File
from cnnbook.files.pictures import read_square
from cnnbook.files.shapes import Fitter


class Objects(NamedTuple):
    """For each picture, an array of its objects' boxes, of their labels, and of their flags."""

    boxes: list[np.ndarray]
    labels: list[np.ndarray]
    difficult: list[np.ndarray]
    class_names: list[str]
    without_area: list[Path]
    """The file of each box that was left out because it has no area."""
    notes: list[str]


def read_voc(
    pictures: Path | str, annotations: Path | str, *, side: int
) -> tuple[np.ndarray, Objects]:
    """Read a folder of pictures, and the XML files that have the same stems.

    Parameters
    ----------
    pictures, annotations
        Folders, which may be the same.
    side
        Each picture is squeezed to a square of this size, and its boxes with it.

    Returns
    -------
    images : numpy.ndarray
        uint8, shaped (pictures, side, side, 3).
    objects : Objects
        Boxes are left, top, right and bottom, in pixels of the square.

    Raises
    ------
    ValueError
        If a picture or an annotation is missing or malformed. The message names the file.
    """
    pairs, notes = pair_folders(pictures, annotations, ".xml")
    objects = gather_objects(list(pairs.items()), side=side)
    images = np.stack([read_square(picture, side) for picture in pairs])
    return images, objects._replace(notes=notes + objects.notes)


def gather_objects(pairs: Sequence[tuple[File, File]], *, side: int) -> Objects:
    """Read the XML file of each picture, and give the boxes in pixels of its square."""
    fitter = Fitter()
    boxes, names, difficult, without_area = [], [], [], []
    for picture, file in pairs:
        annotation = read_annotation(file)
        size, shapes = fitter.fit(picture, annotation)
        corners = np.reshape([shape.box for shape in shapes], (-1, 4))
        boxes.append((side * corners / np.tile(size, 2)).astype("float32"))
        names.append([shape.name for shape in shapes])
        difficult.append(np.array([shape.difficult for shape in shapes], bool))
        without_area += [Path(str(file))] * (len(annotation.shapes) - len(shapes))
    class_names = sorted({name for own in names for name in own})
    if not class_names:
        raise InputError(f"{pairs[0][1]} and the other files hold no box that has an area")
    numbers = {name: number for number, name in enumerate(class_names)}
    labels = [np.array([numbers[name] for name in own], int) for own in names]
    return Objects(boxes, labels, difficult, class_names, without_area, fitter.notes())
