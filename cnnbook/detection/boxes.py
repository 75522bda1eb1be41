"""Boxes, their overlap, and the removal of duplicates."""

from typing import NamedTuple

import numpy as np

from cnnbook.loop.crops import Crop


class Detections(NamedTuple):
    """What a detector found in one picture, with the highest score first."""

    boxes: np.ndarray
    """(objects, 4): left, top, right and bottom, in pixels."""
    labels: np.ndarray
    """(objects,): class numbers."""
    scores: np.ndarray
    """(objects,): from 0 to 1."""


def box_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Divide the area that two boxes share by the area that they cover together.

    Parameters
    ----------
    first, second
        (..., 4): left, top, right and bottom. The other axes are broadcast, so
        ``box_iou(first[:, None], second)`` compares every pair.

    Examples
    --------
    >>> float(box_iou(np.array([0, 0, 4, 4]), np.array([0, 2, 4, 4])))
    0.5
    """
    start = np.maximum(first[..., :2], second[..., :2])
    end = np.minimum(first[..., 2:], second[..., 2:])
    shared = box_area(np.concatenate([start, end], axis=-1))
    return shared / np.maximum(box_area(first) + box_area(second) - shared, 1e-12)


def box_area(boxes: np.ndarray) -> np.ndarray:
    """Give the areas of boxes shaped (..., 4). A box that ends before it starts has none."""
    return np.maximum(boxes[..., 2:] - boxes[..., :2], 0).prod(axis=-1)


def non_max_suppression(found: Detections, *, max_iou: float = 0.5, most: int = 100) -> Detections:
    """Keep each box unless it overlaps a kept box of its class that has a higher score.

    Parameters
    ----------
    found
        The candidates, in any order.
    max_iou
        The largest IoU that two kept boxes of one class may have.
    most
        Stop after keeping this many.
    """
    boxes, labels, scores = found
    waiting = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(waiting) and len(kept) < most:
        best, rest = waiting[0], waiting[1:]
        kept.append(best)
        duplicate = (box_iou(boxes[best], boxes[rest]) > max_iou) & (labels[rest] == labels[best])
        waiting = rest[~duplicate]
    return Detections(boxes[kept], labels[kept], scores[kept])


def view_boxes(view: Crop, boxes: np.ndarray, *, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Move boxes into a crop of their picture. Both are taken to be ``side`` pixels square.

    Returns
    -------
    boxes : numpy.ndarray
        The part in the crop of each box that has more than 30% of its area there.
    kept : numpy.ndarray
        Which of the given boxes those are, as booleans.
    """
    start = side * np.tile([view.left, view.top], 2)
    moved = (boxes - start) / np.tile([view.right - view.left, view.bottom - view.top], 2)
    if view.mirrored:
        moved[:, [0, 2]] = side - moved[:, [2, 0]]
    inside = moved.clip(0, side)
    kept = box_area(inside) > 0.3 * box_area(moved)
    return inside[kept], kept
