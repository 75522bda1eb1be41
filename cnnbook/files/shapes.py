"""Objects as annotation files describe them, and the one way to fit them to their pictures."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File
from cnnbook.files.notes import name_places
from cnnbook.files.pictures.opening import Geometry, read_geometry

# A box may pass the edge of its picture by this share of the side. It is then clipped.
SMALL_OVERSHOOT = 0.1
NO_AREA = "Left out for having no area"


class Shape(NamedTuple):
    """One object.

    Attributes
    ----------
    name, place
        Its class, and the file and line that describe it.
    box
        Left, top, right and bottom.
    polygons
        Its outlines, each shaped (corners, 2), if it has any.
    runs
        In place of outlines, COCO's run-length code: the picture's height, and then the lengths of
        the runs of pixels outside and inside the object in turn, column by column.
    difficult
        The file says that a detector need not find it.
    """

    name: str
    place: str
    box: Sequence[float]
    polygons: Sequence[np.ndarray] = ()
    runs: np.ndarray | None = None
    difficult: bool = False

    @property
    def is_outlined(self) -> bool:
        return bool(self.polygons) or self.runs is not None


class Annotation(NamedTuple):
    """A picture's objects, as one ``file`` gives them.

    They are measured in pixels of the (width, height) that the file states as ``size``, or of the
    picture itself if it states none. With ``in_fractions`` they are shares of its sides.
    """

    file: object
    shapes: list[Shape]
    size: tuple[float, float] | None = None
    in_fractions: bool = False


def outlined(name: str, place: str, polygons: Sequence[np.ndarray]) -> Shape:
    """Make a shape of polygons, with the box round them."""
    corners = np.concatenate(polygons)
    return Shape(name, place, [*corners.min(axis=0), *corners.max(axis=0)], polygons)


def stated_size(width: object, height: object) -> tuple[float, float] | None:
    """Give the size that a file states, or None if it is missing, 0 or no number."""
    try:
        size = float(width), float(height)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    return size if all(1 <= side < np.inf for side in size) else None


def rotated_error(place: str) -> InputError:
    return InputError(f"{place} is a rotated box, and only upright boxes and polygons are read.")


def same_proportions(one: Sequence[float], other: Sequence[float]) -> bool:
    """Tell whether one (width, height) is the other resized, give or take a pixel's rounding."""
    rounding = 1 / min(*one, *other)
    return abs(one[0] / one[1] * other[1] / other[0] - 1) <= max(rounding, 0.01)


class Fitter:
    """Fits annotations to their pictures, and keeps count of what that took."""

    def __init__(self) -> None:
        self.changed: dict[str, list[object]] = defaultdict(list)

    def fit(self, picture: File, annotation: Annotation) -> tuple[tuple[int, int], list[Shape]]:
        """Give the upright picture's (width, height), and the objects in its pixels."""
        geometry = read_geometry(picture)
        size, is_stored = self._drawn_on(geometry, annotation)

        def moved(points: Sequence[float] | np.ndarray) -> np.ndarray:
            fractions = np.reshape(points, (-1, 2)) / size
            return geometry.upright_points(fractions) if is_stored else fractions

        shapes = []
        for shape in annotation.shapes:
            corners = self._inside(np.sort(moved(shape.box), axis=0), shape.place, geometry)
            if (corners[1] > corners[0]).all():
                polygons = [moved(polygon) * geometry.size for polygon in shape.polygons]
                box = (corners * geometry.size).ravel()
                shapes.append(shape._replace(box=box, polygons=polygons))
            else:
                self.changed[NO_AREA].append(shape.place)
        return geometry.size, shapes

    def notes(self) -> list[str]:
        return [f"{what}: {name_places(places)}" for what, places in self.changed.items()]

    def _drawn_on(self, geometry: Geometry, annotation: Annotation) -> tuple[Sequence[float], bool]:
        """Give the size that objects are measured in, and whether it is before EXIF's turn."""
        if annotation.in_fractions:
            return (1, 1), False
        size = annotation.size
        if size is None or size == geometry.size or not annotation.shapes:
            return geometry.size, False
        self.changed["Moved to fit a picture that was resized or turned"].append(annotation.file)
        if same_proportions(size, geometry.size):
            return size, False
        if same_proportions(size, geometry.stored_size):
            return size, True
        raise InputError(
            f"{annotation.file} says that its picture is {size[0]:g}×{size[1]:g}, but it is "
            f"{geometry.size[0]}×{geometry.size[1]}. Correct the size, and check the objects."
        )

    def _inside(self, corners: np.ndarray, place: str, geometry: Geometry) -> np.ndarray:
        overshoot = max(-corners.min(), corners.max() - 1)
        if not overshoot <= SMALL_OVERSHOOT:
            width, height = geometry.size
            raise InputError(
                f"{place} reaches far outside its picture, which is {width} wide and {height} high."
            )
        if overshoot > 1e-4:  # Less is the rounding of the numbers in the file.
            self.changed["Clipped to the edge of the picture"].append(place)
        return corners.clip(0, 1)
