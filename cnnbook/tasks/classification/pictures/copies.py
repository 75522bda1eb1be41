"""Pair up pictures that are near copies: by distance, and by laying one over the other.

No fixed distance would do, because two different pictures from one fixed camera are closer than a
photograph is to its own crop. Both tests therefore use pictures of other classes as their control.
"""

from collections.abc import Iterable
from functools import cache

import cv2
import numpy as np
from scipy import ndimage
from scipy.fft import dct
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from cnnbook.tasks.classification.pictures.reading import THUMBNAIL

# The least caution with which different digits, and frames from a fixed camera, stayed apart.
FOR_FEATURES, FOR_OUTLINES = 9, 18
# A window on a thumbnail is described by this many frequencies along each side.
FREQUENCIES = 10
# The middle of one picture is looked for in another at these sizes. All are shares of a side.
MIDDLE, WINDOWS = 0.72, 0.72 * 1.085 ** np.arange(-5, 5)
# Windows that correlate by more than the first show the same thing; by less than the second, not.
SAME, DIFFERENT = 0.86, 0.75


def similar(
    thumbnails: np.ndarray, labels: np.ndarray, features: np.ndarray | None
) -> list[np.ndarray]:
    """Give the pairs of rows that are close, and those that overlap. Features help to find both."""
    outlines = np.array(list(map(_outline, thumbnails)))
    others = np.array(list(map(_colours, thumbnails))) if features is None else normalize(features)
    nearest = [
        NearestNeighbors(n_neighbors=min(30, len(labels) - 1), algorithm="brute")
        .fit(v)
        .kneighbors()
        for v in (outlines, others)
    ]
    pairs = [_close(outlines, nearest[0], labels, FOR_OUTLINES)]
    if features is not None:
        pairs.append(_close(others, nearest[1], labels, FOR_FEATURES))
    candidates = np.hstack([rows[:, :8] for _, rows in nearest])
    return [np.concatenate(pairs), _overlapping(thumbnails, candidates, outlines, labels)]


def _outline(thumbnail: np.ndarray) -> np.ndarray:
    """Sum up a picture in 192 numbers, much the same if it is mirrored or moves on its ground."""
    mass = abs(thumbnail[..., 1] - np.median(thumbnail[..., 1])) + 1e-3
    down, right = (THUMBNAIL - 1) / 2 - np.array(ndimage.center_of_mass(mass))
    move = np.array([[1, 0, right], [0, 1, down]])
    centred = cv2.warpAffine(thumbnail, move, mass.shape, borderMode=cv2.BORDER_REPLICATE)
    pixels = cv2.resize(centred.astype("float32"), (8, 8), interpolation=cv2.INTER_AREA)
    pixels = (pixels - pixels.mean(axis=(0, 1))) / (pixels.std() + 10)
    left, right = pixels[:, :4], pixels[:, :3:-1]
    return np.concatenate([left + right, abs(left - right)]).ravel()


def _colours(thumbnail: np.ndarray) -> np.ndarray:
    """Sum up a picture in a way that turning it does not change, and cropping it hardly does."""
    pixels = np.sort(thumbnail.reshape(-1, 3) @ [[1, 2, 0], [1, -1, 2], [1, -1, -2]], axis=0)
    return pixels[32::64].ravel().astype("float32")


def _samples(labels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Give each class's rows, a sample of them, and a sample of all the other rows."""
    order = np.random.default_rng(0).permutation(len(labels))
    return [
        (
            np.flatnonzero(labels == n),
            order[labels[order] == n][:200],
            order[labels[order] != n][:999],
        )
        for n in np.unique(labels)
    ]


def _close(
    vectors: np.ndarray,
    neighbours: tuple[np.ndarray, np.ndarray],
    labels: np.ndarray,
    caution: int,
) -> np.ndarray:
    """Pair up the neighbours that are far closer than different pictures of their classes are."""
    reach = np.zeros(len(labels))
    for rows, own, others in _samples(labels):
        within = euclidean_distances(vectors[rows], vectors[own])
        usual, far = np.quantile(within, [0.5, 0.75], axis=1) + 1e-9
        # Where distances vary widely, as among digits, different pictures come close by chance.
        tightness = min(np.median(usual / far) ** caution, 0.6)
        # The fifth, so that a few misfiled copies do not count.
        rank = min(4, len(others) - 1)
        rival = np.partition(euclidean_distances(vectors[rows], vectors[others]), rank)[:, rank]
        # If other classes are nearer than its own, they share its scene, and the camera is fixed.
        reach[rows] = np.minimum(tightness * usual, 0.8 * rival**2 / usual)
    distances, nearest = neighbours
    first, place = np.nonzero(distances < np.minimum(reach[:, None], reach[nearest]))
    return np.column_stack([first, nearest[first, place]])


def _overlapping(
    thumbnails: np.ndarray, candidates: np.ndarray, outlines: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Pair each picture with the candidates whose middle is found in it, perhaps turned."""
    rivals = np.zeros(len(labels), int)
    for rows, _, others in _samples(labels):
        rivals[rows] = others[pairwise_distances_argmin(outlines[rows], outlines[others])]
    greys = thumbnails.mean(axis=3, dtype="float32")
    middles = np.array([_windows(grey, [MIDDLE], 0)[0] for grey in greys])
    # Different things on a plain ground, such as digits or trousers, often fit each other.
    is_scene = np.array(
        [np.bincount(t[..., 1].ravel()).max() < 0.1 * t[..., 1].size for t in thumbnails]
    )
    pairs = []
    for row in np.flatnonzero(is_scene):
        tried = np.append(np.unique(candidates[row]), rivals[row])
        turned = _orientations(middles[tried])
        windows = _windows(greys[row], WINDOWS, 8).reshape(-1, FREQUENCIES**2)
        shifted = (turned[:2].reshape(-1, FREQUENCIES**2) @ windows.T).max(axis=1).reshape(2, -1)
        scores = np.vstack([shifted, turned @ middles[row].ravel()]).max(axis=0)
        # A picture of another class that fits as well shows that the camera is fixed.
        if scores[-1] < DIFFERENT:
            pairs += [(row, other) for other in tried[scores > SAME] if is_scene[other]]
    return np.array(pairs, int).reshape(-1, 2)


def _windows(grey: np.ndarray, sizes: Iterable[float], density: int) -> np.ndarray:
    """Describe square windows of these sizes by their spectra, each scaled to a length of 1."""
    found = []
    for size in sizes:
        cosines = _cosines(size, 2 * round(density * (1 - size) / size) + 1)
        flat = cosines.reshape(-1, THUMBNAIL)
        spectra = (flat @ grey @ flat.T).reshape(len(cosines), FREQUENCIES, len(cosines), -1)
        found.append(spectra.swapaxes(1, 2).reshape(-1, FREQUENCIES, FREQUENCIES))
    # Detail is weighted up, since many different pictures share their broad shapes.
    steps = np.arange(FREQUENCIES, dtype="float32")
    spectra = np.concatenate(found) * np.hypot(steps[:, None], steps)
    return spectra / (np.sqrt(np.einsum("nij,nij->n", spectra, spectra))[:, None, None] + 1)


@cache
def _cosines(size: float, count: int) -> np.ndarray:
    """Give the weights that take a line of pixels to its spectra in evenly spaced windows."""
    starts = np.linspace(0, 1 - size, count) if count > 1 else np.array([(1 - size) / 2])
    places = THUMBNAIL * (starts[:, None] + size * (np.arange(64) + 0.5) / 64) - 0.5
    samples = np.maximum(1 - abs(places[..., None] - np.arange(THUMBNAIL)), 0)
    samples /= samples.sum(axis=-1, keepdims=True)
    return dct(samples, norm="ortho", axis=1)[:, :FREQUENCIES].astype("float32")


def _orientations(spectra: np.ndarray) -> np.ndarray:
    """Give the spectra as they are, mirrored, and in six more turns: (8, count, frequencies²)."""
    flip = np.float32(-1) ** np.arange(FREQUENCIES, dtype="float32")
    signs = [np.outer(down, across) for down in (abs(flip), flip) for across in (abs(flip), flip)]
    turned = [each * sign for each in (spectra, spectra.swapaxes(1, 2)) for sign in signs]
    return np.reshape(turned, (8, len(spectra), -1))
