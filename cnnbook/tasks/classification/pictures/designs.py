"""Tell near copies from different things of one design, such as two solar cells.

The bold lines of both kinds of pair agree. But between those lines a copy also has the same faint
specks and stains, and another thing has its own.
"""

from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

from cnnbook.tasks.classification.pictures.reading import DETAIL, THUMBNAIL

# Two pictures line up if all their detail correlates by more than the first.
LINED_UP, IDENTICAL = 0.8, 0.995
# Faint detail is the same if it correlates by more than the first, and not if by under the second.
SAME, DIFFERENT = 0.93, 0.5
# In grey levels. Weaker detail is only the noise of compression.
FAINTEST = 0.15
# This share of a picture, the furthest from any bold line, holds its faint detail.
QUIET_SHARE = 0.35
# The blur makes up values at the border.
INSIDE = np.s_[4:-4, 4:-4]
# This many pairs stand for a source, and this many of them must differ to show a common design.
SAMPLE, FEWEST, SHARE = 200, 10, 0.2


class Agreement(NamedTuple):
    """The correlation of two pictures' detail: all of it, and the faint part if there is any."""

    whole: float
    faint: float | None

    @property
    def is_design(self) -> bool:
        return self.whole > LINED_UP and self.faint is not None and self.faint < DIFFERENT

    @property
    def is_copy(self) -> bool:
        # Compression wears faint detail down, so less of it will do where all else is the same.
        enough = DIFFERENT if self.whole > IDENTICAL else SAME
        return self.whole > SAME and (self.faint is None or self.faint > enough)


def without_designs(evidence: list[np.ndarray], greys: np.ndarray) -> list[np.ndarray]:
    """Keep the pairs of rows, unless many only share a design. Then keep only proven copies."""
    pairs = np.unique(np.sort(np.concatenate(evidence)), axis=0)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    sample = pairs[:: len(pairs) // SAMPLE + 1]
    designs = sum(agreement(*greys[pair]).is_design for pair in sample)
    if designs < max(FEWEST, SHARE * len(sample)):
        return evidence
    return [pairs[[agreement(*greys[pair]).is_copy for pair in pairs]]]


def agreement(first: np.ndarray, second: np.ndarray) -> Agreement:
    """Lay one grey picture over another, and compare their detail."""
    first, second = (
        cv2.resize(grey.astype("float32"), (DETAIL, DETAIL)) for grey in (first, second)
    )
    ours = _detail(first)[INSIDE]
    theirs = max(_overlays(first, second), key=lambda detail: _correlation(ours, detail))
    boldness = cv2.dilate(abs(ours) + abs(theirs), np.ones((5, 5)))
    quiet = (boldness <= np.quantile(boldness, QUIET_SHARE)) & (theirs != 0)
    has_faint = quiet.any() and min(ours[quiet].std(), theirs[quiet].std()) > FAINTEST
    faint = _correlation(ours[quiet], theirs[quiet]) if has_faint else None
    return Agreement(_correlation(ours, theirs), faint)


def _overlays(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """Give the second picture's detail, turned to fit the first, and then stretched to fit too."""
    turns = [np.rot90(side, count) for side in (second, second[:, ::-1]) for count in range(4)]
    target, coarse = _coarse(first), list(map(_coarse, turns))
    best = int(np.argmax([_correlation(target, each) for each in coarse]))
    overlays = [_detail(turns[best].copy())]
    with suppress(cv2.error):  # if no stretch makes them fit
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3
        start = np.eye(2, 3, dtype="float32")
        _, warp = cv2.findTransformECC(target, coarse[best], start, cv2.MOTION_AFFINE, stop)
        # Coarse pixel n has its centre at fine pixel n × factor + offset.
        factor = DETAIL / THUMBNAIL
        offset = (factor - 1) / 2
        warp[:, 2] = factor * warp[:, 2] + offset * (1 - warp[:, :2].sum(axis=1))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        overlays.append(cv2.warpAffine(overlays[0], warp, (DETAIL, DETAIL), flags=flags))
    return [overlay[INSIDE] for overlay in overlays]


def _coarse(grey: np.ndarray) -> np.ndarray:
    small = cv2.resize(grey, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)
    return small - small.mean()


def _detail(grey: np.ndarray) -> np.ndarray:
    """Take a difference of Gaussians, which keeps what is a few pixels wide."""
    return cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 1.6)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.sum(one * other) / np.sqrt(np.sum(one**2) * np.sum(other**2) + 1e-9))
