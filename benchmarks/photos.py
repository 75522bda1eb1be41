"""How well the fast MNIST preset reads synthetic photos of digits, and gives none for the rest."""

import argparse
from collections import defaultdict
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

import cnnbook
from benchmarks.record import record
from cnnbook import datasets
from cnnbook.datasets import pen, photos
from cnnbook.files.framing import fit_and_centre, frame_row, thicken
from cnnbook.files.pictures import read_picture

# Earlier seeds and test digits have been seen while the framing was tuned.
FIRST_SEED = 2_000_000
FIRST_DIGIT = 1000


def shrunk(picture: np.ndarray) -> np.ndarray:
    """Do what tutorials advise: make it grey, resize it, and invert it if it is mostly light."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (28, 28), interpolation=cv2.INTER_AREA)
    return 255 - small if small.mean() > 100 else small


def ideal(segments: np.ndarray) -> np.ndarray:
    """Frame the pen's path itself, as if paper and camera had been removed without a fault."""
    page = np.zeros((240, 240), "uint8")
    cv2.polylines(page, list(np.rint(120 + 200 * segments).astype("int32")), False, 1, 3)
    left, top, width, height = cv2.boundingRect(page)
    framed = fit_and_centre(thicken(page[top : top + height, left : left + width].astype("f4")))
    assert framed is not None
    return 255 * framed


def handwriting(
    test: datasets.Images, random: np.random.Generator, *, traced: bool
) -> tuple[np.ndarray, str]:
    """Give a pen's path and its label."""
    if traced:
        index = random.integers(FIRST_DIGIT, len(test.labels))
        return pen.traced(test.images[index]), str(test.labels[index])
    style = str(random.choice(list(pen.STYLES)))
    return pen.written(style, random), style[0]


def with_a_sign(
    test: datasets.Images, random: np.random.Generator, *, is_minus: bool
) -> tuple[np.ndarray, str]:
    """Give the path of three digits with a minus sign or a decimal point, and its label."""
    row = [handwriting(test, random, traced=False) for _ in range(3)]
    digits = "".join(label for _, label in row)
    if is_minus:
        sign, label = np.array([[-1, 0.02], [-0.6, 0]]), f"?{digits}"
    else:
        angles = np.linspace(0, 2 * np.pi, 7)
        ring = random.uniform(0.01, 0.03) * np.column_stack([np.cos(angles), np.sin(angles)])
        sign, label = ring + np.array([0.52, 0.45]), f"{digits[0]}?{digits[1:]}"
    paths = [path + np.array([1.05 * place, 0]) for place, (path, _) in enumerate(row)]
    whole = np.concatenate([*paths, np.stack([sign[:-1], sign[1:]], axis=1)])
    return whole - (whole.min(axis=(0, 1)) + whole.max(axis=(0, 1))) / 2, label


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=160, help="photos of one digit; default: 160")
    parser.add_argument(
        "--things",
        type=Path,
        metavar="FOLDER",
        help="JPEG photographs without digits, such as TensorFlow's flower_photos",
    )
    options = parser.parse_args()
    cnnbook.setup()
    from cnnbook import scoring
    from cnnbook.tasks.mnist import train_mnist

    model, (_, test) = train_mnist().model, datasets.mnist()
    seeds = iter(range(FIRST_SEED, 2 * FIRST_SEED))
    random = np.random.default_rng(next(seeds))
    # For each group of pictures and each way of framing them: true labels, frames and patterns.
    groups: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))

    def add(names: list[str], label: str, picture: np.ndarray, **others: list) -> None:
        frames, pattern, _ = frame_row(picture)
        ways = {way: (given, "{}" * len(given)) for way, given in others.items()}
        for way, found in {"framed": (frames, pattern), **ways}.items():
            for name in names:
                groups[name][way].append((label, *found))

    for index in range(options.count):
        path, label = handwriting(test, random, traced=index % 2 == 0)
        photo = photos.photograph(path, seed=next(seeds))
        names = ["one digit", "drawn styles" if index % 2 else "traced from MNIST"]
        conditions = {
            "ruled paper": photo.paper != "plain",
            "desk showing": photo.desk,
            "shadow": photo.shadow,
        }
        names += [name for name, holds in conditions.items() if holds]
        add(names, label, photo.picture, shrunk=[shrunk(photo.picture)], ideal=[ideal(path)])
    for index in range(options.count // 4):
        row = [handwriting(test, random, traced=index % 2 == 0) for _ in range(2 + index % 11)]
        paths, label = [path for path, _ in row], "".join(label for _, label in row)
        photo = photos.photograph(pen.in_a_row(paths, random), seed=next(seeds), side=1000)
        left, top, width, height = photo.writing
        crop, alone = photo.picture[top : top + height, left : left + width], [*map(ideal, paths)]
        add(["row on a page"], label, photo.picture, ideal=alone)
        add(["row, tightly cropped"], label, crop, ideal=alone)
    for _ in range(options.count // 2):
        add(["blank page"], "", photos.photograph(None, seed=next(seeds)).picture)
    for file in sorted(options.things.rglob("*.jpg")) if options.things else []:
        add(["photograph of things"], "", read_picture(file))
    for index in random.choice(range(FIRST_DIGIT, len(test.labels)), 1000, replace=False):
        add(["MNIST"], str(test.labels[index]), test.images[index], shrunk=[test.images[index]])
    for index in range(options.count // 4):
        path, label = with_a_sign(test, random, is_minus=index % 2 == 0)
        add(
            ["row with a minus or a point"],
            label,
            photos.photograph(path, seed=next(seeds), side=1000).picture,
        )

    def right(cases: list[tuple[str, list, str]]) -> int:
        """Count the pictures of which every digit is read, and nothing more."""
        pixels = np.reshape([frame for _, frames, _ in cases for frame in frames], (-1, 28, 28, 1))
        read = iter(scoring.predict(model, pixels.astype("f4")).argmax(1) if len(pixels) else [])
        return sum(
            label == pattern.format(*islice(read, len(frames))) for label, frames, pattern in cases
        )

    results = {
        name: {
            "count": len(ways["framed"]),
            "found": sum(
                len(label.replace("?", "")) == len(frames) for label, frames, _ in ways["framed"]
            ),
            **{way: right(cases) for way, cases in ways.items()},
        }
        for name, ways in groups.items()
    }
    things = " --things FOLDER" if options.things else ""
    record("photos", f"photos --count {options.count}{things}", results)


if __name__ == "__main__":
    main()
