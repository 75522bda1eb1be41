"""Search a picture at several sizes, for dark ink and for light, and keep the best writing."""

import cv2
import numpy as np

from cnnbook.files.framing.paper import BROADEST, read_page
from cnnbook.files.framing.pixels import box, grow, pieces, resize, stroke_width, trim
from cnnbook.files.framing.rows import find_rows
from cnnbook.files.framing.strokes import Mark, find_patches, find_singles
from cnnbook.files.framing.tight_crops import filling_digit, tiny_digit
from cnnbook.files.framing.writing import is_writing, unevenness

# A picture is searched at both of these lengths: the first suits a pen, and the second a brush.
SIDES = (900, 150)
# A picture no longer than this has no room for anything but one digit.
TINY = 40
# In pixels: a height of digit at which even the boldest strokes are narrow enough to be found.
BOLD_HEIGHT = 64
# In pixels: the height at which a picture is searched for a row that fills it, and the paper added.
STRIP, MARGIN = 90, 16
# Light ink is dark ink in the negative. It is rarer, so it has to be clearer.
LIGHT_ODDS = 0.7
# A row's member is judged more kindly than a mark on its own, so it too has to be clearer.
MEMBER_ODDS = 0.6


def find_digits(picture: np.ndarray) -> tuple[list[np.ndarray], list[Mark]]:
    """Give each digit's ink alone, from 0 to 1 and cropped, from left to right.

    Their marks on the page come second, unless one digit fills the picture.
    """
    if picture.dtype != np.uint8 or picture.ndim < 2 or picture.shape[2:] not in ((), (3,)):
        raise ValueError(
            "A picture must be uint8, shaped (height, width) or (height, width, 3), "
            f"not {picture.dtype} shaped {picture.shape}."
        )
    if min(picture.shape[:2]) < 3:
        return [], []
    colour = picture if picture.ndim == 3 else np.dstack([picture] * 3)
    if max(picture.shape) <= TINY:
        return tiny_digit(colour), []
    large = resize(colour, SIDES[0] / max(picture.shape))
    small = resize(large, SIDES[1] / SIDES[0])
    filling = _filling_rows(colour)
    if not filling and (digits := filling_digit(small)):
        return digits, []
    for marks in filter(None, _best_writing(large, small, filling)):
        strokes = np.zeros(marks[0].page.ink.shape, bool)
        for mark in marks:
            strokes[mark.window] |= mark.strokes
        if is_writing(marks[0].page.colour, strokes):
            return [trim(mark.ink / mark.ink.max()) for mark in marks], marks
    return [], []


def _best_writing(
    large: np.ndarray, small: np.ndarray, filling: list[list[Mark]]
) -> tuple[list[Mark], list[Mark]]:
    """Give the row that holds the clearest mark, and the best single digit. Either may be empty."""
    singles: list[Mark] = []
    rows: list[list[Mark]] = []
    for colour in (large, small):
        for light in (False, True):
            page = read_page(colour, light=light)
            patches = find_patches(page)
            singles += find_singles(page, patches)
            rows += find_rows(page, patches, small=colour is small)
    members = [mark._replace(score=MEMBER_ODDS * mark.score) for row in rows for mark in row]
    if not singles + members:
        return max(filling, key=_total, default=[]), []
    single = [max(singles, key=_odds)] if singles else []
    clearest = max(singles + members, key=_odds)
    height = clearest.box[3]
    # The digits of a bold row may suit different sizes, so it is searched at a size of its own.
    scale = BOLD_HEIGHT / height * max(clearest.page.ink.shape) / SIDES[0]
    if scale < 1 and stroke_width(clearest.strokes) > 0.06 * height:
        page = read_page(resize(large, scale), light=clearest.page.light)
        rows = [row for row in find_rows(page, find_patches(page)) if _holds(row, clearest)] or rows
    # Otherwise there is paper all round the mark, and the lines beside it are a form's box.
    if large.shape[1] > 1.5 * len(large) or height > 0.85 * len(clearest.page.ink):
        rows += filling
    return max((row for row in rows if _holds(row, clearest)), key=_total, default=[]), single


def _holds(row: list[Mark], mark: Mark) -> bool:
    """Tell whether a row spans the middle of a mark, with digits of about its height."""
    boxes = np.array([member.box for member in row]) / max(row[0].page.ink.shape)
    place = mark.box / max(mark.page.ink.shape)
    low, high = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
    # What is all one piece in the mark is one digit, though another search may have broken it.
    if high[0] - low[0] < min(1.1 * place[2], 1.5 * place[3]) and _is_whole(mark):
        return False
    middle = place[:2] + place[2:] / 2
    return bool(all((low < middle) & (middle < high)) and 0.6 < boxes[:, 3].max() / place[3] < 2.2)


def _is_whole(mark: Mark) -> bool:
    """Tell whether a mark is one piece, counting the stretches that went with a ruled line."""
    dark = mark.page.with_ruling[mark.window] > 0.6 * np.median(mark.ink[mark.strokes])
    labels = pieces(mark.strokes | dark & grow(mark.strokes, mark.box[3] // 4))[1]
    return bool(np.bincount(labels[mark.strokes]).max() > 0.9 * mark.strokes.sum())


def _filling_rows(colour: np.ndarray) -> list[list[Mark]]:
    """Find rows that are nearly as high as their picture, whose strokes would pass for ruling."""
    if colour.shape[1] < 0.9 * len(colour):
        return []
    strip = resize(colour, min(STRIP / len(colour), 50 * STRIP / colour.shape[1]))
    rows: list[list[Mark]] = []
    for light, wipe in ((False, cv2.MORPH_CLOSE), (True, cv2.MORPH_OPEN)):
        paper = cv2.morphologyEx(strip, wipe, box(BROADEST, BROADEST))
        padded = cv2.copyMakeBorder(paper, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)
        padded[MARGIN:-MARGIN, MARGIN:-MARGIN] = strip
        page = read_page(padded, light=light, ruled=False)
        for row in find_rows(page, find_patches(page), added=MARGIN):
            # With paper beyond it, a wedge of desk or shadow would pass for a stroke.
            even = np.mean([unevenness(mark.strokes) for mark in row]) < 1.7
            if even and max(mark.box[3] for mark in row) > len(strip) / 2:
                rows.append(row)
    return rows


def _odds(mark: Mark) -> float:
    return mark.score * (LIGHT_ODDS if mark.page.light else 1)


def _total(marks: list[Mark]) -> float:
    return sum(mark.score for mark in marks)
