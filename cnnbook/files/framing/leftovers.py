"""Account for the ink that was not read as digits, so that -3.5 does not pass for 35."""

from typing import NamedTuple

import numpy as np

from cnnbook.files.framing.pixels import bounds, grow, pieces, stroke_width
from cnnbook.files.framing.strokes import OUTLINES, Mark

# As shares of a digit's height: a lower piece is no body of a digit, and a shorter one is a dot.
BODY, DOT = 0.35, 0.2


class Leftovers(NamedTuple):
    """A row's ``pattern`` has ``{}`` for each digit, and ``?`` for other ink."""

    pattern: str
    has_other_rows: bool


def find_leftovers(digits: list[Mark]) -> Leftovers:
    """Sort the rest of the pen's ink into what is in these digits' row and what is outside it."""
    bodies = [digit._replace(strokes=_body(digit)) for digit in digits]
    boxes = np.array([body.box for body in bodies])
    lefts, rights = boxes[:, 0], boxes[:, 0] + boxes[:, 2]
    size = np.median(boxes[:, 3])
    gaps, has_other_rows = set(), False
    for left, top, width, height in _other_ink(bodies, size):
        x, y = left + width / 2, top + height / 2
        distances = np.maximum(lefts - left - width, left - rights)
        _, row_top, _, row_height = boxes[distances.argmin()]
        depth = (y - row_top) / row_height  # 0 at the top of the nearest digit, and 1 at its foot
        if not -0.1 < depth < 1.25:
            has_other_rows |= bool(height > size / 2)
            continue
        if max(width, height) < DOT * size:
            # Paper has specks, so a dot counts only where a decimal point would stand.
            counts = depth > 0.7 and distances.min() < size / 2 and x < lefts.max()
        else:
            # A small piece at the top is the loose bar of a 5 or a 7.
            counts = distances.min() < size and (depth > 0.3 or height > size / 2)
        if counts and not ((lefts <= x) & (x <= rights)).any():
            gaps.add(int(np.sum(lefts < x)))
    between = ["?" if gap in gaps else "" for gap in range(len(digits) + 1)]
    return Leftovers("{}".join(between), has_other_rows)


def _body(digit: Mark) -> np.ndarray:
    """Give a digit's strokes without its low pieces, since a sign can have been taken for one."""
    _, labels, stats, _ = pieces(digit.strokes)
    is_tall = stats[:, 3] > BODY * bounds(digit.strokes)[3]
    body = digit.strokes & is_tall[labels]
    return body if body.any() else digit.strokes


def _other_ink(digits: list[Mark], size: float) -> np.ndarray:
    """Give the boxes of the other pieces of ink that the digits' own pen could have made."""
    page = digits[0].page
    read = np.zeros(page.ink.shape, bool)
    for digit in digits:
        read[digit.window] |= digit.strokes
    darkness = np.quantile(page.with_ruling[read], 0.75)
    pen = stroke_width(read)
    count, labels, stats, _ = pieces(page.ink > OUTLINES[0] * darkness)

    def covered(pixels: np.ndarray) -> np.ndarray:
        return np.bincount(labels[pixels], minlength=count) / np.maximum(stats[:, 4], 1)

    left, top, width, height, area = stats.T
    down, across = page.ink.shape
    signs = [
        area >= max(0.6 * pen**2, (size / 25) ** 2),  # as large as a dot
        np.maximum(width, height) < 2 * size,  # and no margin or ruled line
        area < 2 * pen * (width + height),  # made of strokes, and no blot or hole
        covered(page.ink > 0.7 * darkness) > 0.25,
        covered(grow(read, 3)) == 0,
        covered(page.edges) < 0.5,
        (left > 0) & (top > 0) & (left + width < across) & (top + height < down),
    ]
    return stats[np.all(signs, axis=0), :4]
