"""Make a photo or scan of digits look as MNIST's digits do.

``search`` runs the steps: ``paper`` takes away the lighting and the ruling, ``strokes`` and
``rows`` pick out a digit or a row, and ``writing`` judges them. ``mnist_style`` redraws each digit.
``leftovers`` accounts for the rest of the ink. ``garment`` does the like for a piece of clothing
and Fashion-MNIST.
"""

import numpy as np

from cnnbook.files.framing.garment import frame_garment
from cnnbook.files.framing.leftovers import find_leftovers
from cnnbook.files.framing.mnist_style import STROKE, fit_and_centre, thicken
from cnnbook.files.framing.pixels import stroke_width
from cnnbook.files.framing.search import TINY, find_digits
from cnnbook.files.framing.strokes import Mark

__all__ = [
    "fit_and_centre",
    "frame_digit",
    "frame_digits",
    "frame_garment",
    "frame_row",
    "thicken",
]


def frame_digits(picture: np.ndarray) -> list[np.ndarray]:
    """Find the digit or the row of digits in a picture, and frame each as MNIST's are framed.

    The ink may be dark or light, and the paper plain, lined or squared. The digits must be about
    upright, at least a sixtieth of the picture's longer side high, and must not touch each other.
    Of several rows, the largest and most central is taken.

    Parameters
    ----------
    picture
        uint8, shaped (height, width) or, for RGB, (height, width, 3).

    Returns
    -------
    list of numpy.ndarray
        From left to right, each uint8, shaped (28, 28), with white ink on black. The list is empty
        if the picture shows no writing, as with blank paper or a photograph of a flower.

    Examples
    --------
    >>> page = np.full((300, 400), 200, "uint8")
    >>> frame_digits(page)
    []
    >>> page[40:140, 240:242] = page[45:140, 300:302] = 90
    >>> [np.flatnonzero(digit.any(axis=1))[[0, -1]].tolist() for digit in frame_digits(page)]
    [[4, 23], [4, 23]]
    """
    frames, _ = _frames(picture)
    return frames


def frame_row(picture: np.ndarray) -> tuple[list[np.ndarray], str, bool]:
    """Frame digits as :func:`frame_digits` does, and tell what else is written.

    Returns
    -------
    frames, pattern, has_other_rows
        The pattern has ``{}`` for each digit, and ``?`` for other ink in their row, such as a sign
        or a decimal point.
    """
    frames, marks = _frames(picture)
    if not marks or len(marks) != len(frames):
        return frames, "{}" * len(frames), False
    return frames, *find_leftovers(marks)


def frame_digit(picture: np.ndarray) -> np.ndarray | None:
    """Frame one digit as :func:`frame_digits` does, or give None if there is none.

    Of several digits, the largest and most central is taken, which in a row is the middle one.
    """
    frames = frame_digits(picture)
    return frames[(len(frames) - 1) // 2] if frames else None


def _frames(picture: np.ndarray) -> tuple[list[np.ndarray], list[Mark]]:
    inks, marks = find_digits(picture)
    frames = []
    for ink in inks:
        # Redrawing would only blur a digit that is already much like MNIST's.
        ready = max(picture.shape) <= TINY and stroke_width(ink > 0.3) > STROKE / 2 * max(ink.shape)
        if (framed := fit_and_centre(ink if ready else thicken(ink))) is not None:
            frames.append(np.rint(framed * 255 / framed.max()).astype("uint8"))
    return frames, marks
