"""Synthetic phone photos of digits on paper. No camera took them, so real ones may differ."""

from typing import NamedTuple

import cv2
import numpy as np

# Each pen's colour, and its least and greatest width as a share of the digit's height.
PENS = {
    "black pen": ((0.16, 0.16, 0.2), 0.008, 0.05),
    "blue pen": ((0.18, 0.24, 0.62), 0.008, 0.05),
    "red pen": ((0.85, 0.22, 0.25), 0.008, 0.05),
    "green pen": ((0.15, 0.58, 0.35), 0.015, 0.08),
    "pencil": ((0.55, 0.55, 0.57), 0.012, 0.05),
    "marker": ((0.1, 0.1, 0.12), 0.06, 0.17),
    "chalk": ((0.92, 0.92, 0.86), 0.03, 0.12),
}
PAPERS = ("plain", "lined", "squared", "dotted")
TINTS = [(0.95, 0.95, 0.95)] * 3 + [(0.7, 0.7, 0.7), (0.95, 0.9, 0.75), (0.97, 0.92, 0.5)]
BOARDS = [(0.1, 0.1, 0.11), (0.14, 0.28, 0.2)]
RULINGS = [(0.45, 0.65, 0.9), (0.55, 0.55, 0.6), (0.55, 0.5, 0.8), (0.3, 0.3, 0.32)]
DESKS = [(0.5, 0.33, 0.2), (0.75, 0.6, 0.4), (0.13, 0.13, 0.15), (0.85, 0.85, 0.83)]


class Photo(NamedTuple):
    """A uint8 picture, shaped (height, width, 3), and what it shows.

    ``writing`` holds the left, top, width and height of the ink, in pixels.
    """

    picture: np.ndarray
    pen: str
    paper: str
    desk: bool
    shadow: bool
    writing: tuple[int, ...]


def photograph(
    segments: np.ndarray | None,
    *,
    seed: int,
    pen: str | None = None,
    paper: str | None = None,
    desk: bool | None = None,
    shadow: bool | None = None,
    size: float | None = None,
    side: int | None = None,
) -> Photo:
    """Simulate a photo of a digit, or of a row. Whatever is left as None is drawn at random.

    Parameters
    ----------
    segments
        From :mod:`cnnbook.datasets.pen`, or None for a blank page.
    seed
        Also decides the place, tilt, lighting, specks, blur and noise.
    pen, paper
        One of ``PENS`` and one of ``PAPERS``. Chalk gets a dark board.
    desk, shadow
        Whether the desk shows round the sheet, and whether a shadow falls on it.
    size
        The digit's height as a share of the picture's shorter side, from 0.07 to 0.85 if random.
        A row is made smaller if it would not fit.
    side
        The picture's longer side in pixels.
    """
    random = np.random.default_rng(seed)
    pen = pen or str(random.choice(list(PENS)))
    paper = paper or str(random.choice(PAPERS, p=[0.3, 0.35, 0.3, 0.05]))
    desk = bool(random.random() < 0.3) if desk is None else desk
    shadow = bool(random.random() < 0.5) if shadow is None else shadow
    size, side = _choose_sizes(size, side, desk, random)
    height, width = random.permutation([side, int(side * random.choice([0.56, 0.75, 0.75, 1]))])

    # The sheet's own coordinates run from -1 to 1 across the picture's shorter side.
    unit = min(height, width) / 2
    y, x = np.indices((int(height), int(width)), "float32") / np.float32(unit)
    x, y = x - float(width / 2 / unit), y - float(height / 2 / unit)
    tilt, (keystone, bend) = random.uniform(-0.17, 0.17), random.uniform(-0.04, 0.04, 2).tolist()
    depth = 1 + keystone * y
    across, down = (x + tilt * y) / depth, (y - tilt * x) / depth + bend / 2 * x * x
    half = np.array([width, height]) / 2 / unit * (random.uniform(0.65, 1, 2) if desk else 1)
    usable = half * (0.75 if desk else 0.92)
    extent = np.ones(2) if segments is None else np.maximum(np.ptp(segments, axis=(0, 1)), 1)
    if extent[0] > 1.01:
        size = min(size, float(min(usable / extent)))

    tints = BOARDS if pen == "chalk" else TINTS
    image = np.empty((height, width, 3), "float32")
    image[:] = tints[random.integers(len(tints))]
    if paper != "plain":
        _rule(image, across, down, paper, size, unit, random)
    _litter(image, random)
    writing: tuple[int, ...] = (0, 0, 0, 0)
    if segments is not None:
        room = np.maximum(usable - size * extent, 0)
        centre = np.array([width, height]) / 2 + random.uniform(-room, room) * unit
        turned = segments @ [[1, 0.7 * tilt], [-0.7 * tilt, 1]]
        writing = _write(image, centre + turned * 2 * size * unit, pen, 2 * size * unit, random)
    if desk:
        outside = np.maximum(abs(across) - half[0].item(), abs(down) - half[1].item()) * float(unit)
        image = _lay_on_desk(image, outside, random)
    return Photo(_expose(image, x, y, shadow, random), pen, paper, desk, shadow, writing)


def _lay_on_desk(image: np.ndarray, outside: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Show wood wherever ``outside``, the distance in pixels beyond the sheet, is positive."""
    shape = outside.shape
    grain = 1 + 0.09 * _noise(shape, (150, 6), random) + 0.04 * _noise(shape, 200, random)
    wood = (grain * (1 - 0.4 * np.exp(-abs(outside) / 3)))[..., None]
    wood = wood * np.array(DESKS[random.integers(len(DESKS))], "float32")
    return np.where(outside[..., None] > 0, wood, image)


def _choose_sizes(
    size: float | None, side: int | None, desk: bool, random: np.random.Generator
) -> tuple[float, int]:
    if size is None:
        size = 0.07 * (7 if desk else 12) ** random.random()
    if side is None:
        # A small digit needs a large picture.
        side = int(random.choice([300, 640, 1000, 1400] if size > 0.25 else [1000, 1400]))
    return size, side


def _rule(
    image: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    paper: str,
    size: float,
    unit: float,
    random: np.random.Generator,
) -> None:
    pitch = float(np.clip(2 * size / random.uniform(0.8, 5), 0.06, 0.9))
    width = max(pitch * float(unit) * random.uniform(0.015, 0.04), 1)

    def line(distance: np.ndarray, width: float) -> np.ndarray:
        return np.clip(width / 2 + 0.5 - abs(distance) * float(unit), 0, 1)

    def lines(place: np.ndarray, width: float) -> np.ndarray:
        turns = place / pitch + random.random()
        return line((turns - np.rint(turns)) * pitch, width)

    if paper == "dotted":
        cover = lines(down, 2 * width) * lines(across, 2 * width)
    else:
        cover = np.maximum(lines(down, width), lines(across, width) if paper == "squared" else 0)
    cover *= random.uniform(0.35, 0.85) * (1 + 0.12 * _noise(down.shape, 25, random))
    _paint(image, cover, RULINGS[random.choice(4, p=[0.45, 0.3, 0.15, 0.1])])
    if paper != "dotted" and random.random() < 0.4:
        margin = line(across + random.uniform(0.2, 0.8), 1.3 * width)
        _paint(image, margin * random.uniform(0.5, 0.9), (0.88, 0.35, 0.42))


def _litter(image: np.ndarray, random: np.random.Generator) -> None:
    """Add specks, and sometimes a punched hole."""
    height, width, _ = image.shape
    for _ in range(random.integers(8)):
        place = random.integers([width, height]).tolist()
        radius = round(random.uniform(0, 0.003) * width)
        cv2.circle(image, place, radius, [random.uniform(0.15, 0.6)] * 3, -1)
    if random.random() < 0.1:
        place = [round(0.05 * width), int(random.integers(height))]
        cv2.circle(image, place, round(0.02 * width), (0.2, 0.15, 0.1), -1)


def _write(
    image: np.ndarray, segments: np.ndarray, pen: str, height: float, random: np.random.Generator
) -> tuple[int, ...]:
    colour, thinnest, thickest = PENS[pen]
    width = max(height * thinnest * (thickest / thinnest) ** random.random(), 1.5)
    fine = np.zeros([2 * side for side in image.shape[:2]], "uint8")
    cv2.polylines(fine, list(np.rint(2 * segments).astype("int32")), False, 255, round(2 * width))
    cover = cv2.resize(fine, image.shape[1::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    pressure = 0.85 + 0.15 * _noise(cover.shape, int(4 * len(cover) / height) + 2, random)
    grain = 0.22 if pen in ("pencil", "chalk") else 0.07
    pressure *= 1 + grain * _noise(cover.shape, len(cover) // 2, random)
    cover *= np.clip(pressure, 0, 1)
    if pen == "chalk":
        _paint(image, cover, colour)
    else:
        image *= 1 - cover[..., None] * (1 - np.array(colour, "float32"))
    return tuple(cv2.boundingRect((cover > 0).astype("uint8")))


def _expose(
    image: np.ndarray, x: np.ndarray, y: np.ndarray, shadow: bool, random: np.random.Generator
) -> np.ndarray:
    """Light the scene unevenly, and pass it through a phone's lens, sensor and software."""
    light = 1 + 0.06 * _noise(x.shape, 3, random) - random.uniform(0, 0.07) * (x * x + y * y)
    light *= 1 + random.uniform(0, 0.012) * _noise(x.shape, 30, random)  # creases
    if shadow:
        # The round shadow of a hand or a phone, with an edge that is anywhere from hard to soft.
        left, top, radius = random.uniform([-1.2, -1.2, 0.4], [1.2, 1.2, 1.3]).tolist()
        inside = (radius - np.hypot(x - left, y - top)) / (0.01 * 25 ** random.random())
        light *= 1 - random.uniform(0.1, 0.28) * (1 + np.tanh(inside))
    cast = random.uniform(0.5, 1.05) * random.uniform([0.95, 0.92, 0.75], 1.02)
    image = cv2.GaussianBlur(image * light[..., None], (0, 0), random.uniform(0.5, 1.5))
    image += random.uniform(0.004, 0.025) * _noise(x.shape, len(x), random)[..., None]
    image = cv2.addWeighted(image, 1.5, cv2.GaussianBlur(image, (7, 7), 1.5), -0.5, 0)
    pixels = cv2.convertScaleAbs(cv2.transform(np.maximum(image, 0), np.diag(255 * cast)))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(55, 95))]
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR))


def _paint(image: np.ndarray, cover: np.ndarray, colour: tuple[float, ...]) -> None:
    where = np.nonzero(cover)
    image[where] += cover[where][:, None] * (np.array(colour, "float32") - image[where])


def _noise(
    shape: tuple[int, ...], cells: int | tuple[int, int], random: np.random.Generator
) -> np.ndarray:
    """Make smooth noise, with so many independent values down and across."""
    grid = random.standard_normal((cells, cells) if isinstance(cells, int) else cells, "float32")
    return cv2.resize(grid, shape[::-1], interpolation=cv2.INTER_CUBIC)
