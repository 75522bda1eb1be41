"""What the detection and segmentation benchmarks share: arguments, the holdout and the report."""

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.record import record
from cnnbook.errors import InputError
from cnnbook.files.annotated import pair_folders
from cnnbook.files.in_memory import File

FEWEST = 5

# A picture and its annotation.
Pair = tuple[File, File]


def arguments(name: str, description: str | None, annotations: str) -> argparse.ArgumentParser:
    """Make the parser. ``annotations`` is the second folder's name in the help, such as MASKS."""
    parser = argparse.ArgumentParser(f"python -m benchmarks.{name}", description=description)
    parser.add_argument("images", metavar="IMAGES", type=Path, help="a folder of pictures")
    parser.add_argument(
        "annotations", metavar=annotations, type=Path, help="a folder with a file for each picture"
    )
    parser.add_argument(
        "--held-out",
        nargs=2,
        type=Path,
        metavar=("IMAGES", annotations),
        help="score on these folders, in place of a fifth of the first two",
    )
    parser.add_argument("--seed", type=_seed, default=0, help="for the holdout and the training")
    parser.add_argument("--weights", default="imagenet", help="a local copy of ConvNeXt-Tiny's")
    parser.add_argument("--json", action="store_true", help="print JSON, and store nothing")
    return parser


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 to {2**32 - 1}")
    return int(text)


def split(options: argparse.Namespace, suffix: str) -> tuple[list[Pair], list[Pair]]:
    """Give the examples to train on and those to score."""

    def examples(images: Path, annotations: Path) -> list[Pair]:
        found, notes = pair_folders(images, annotations, suffix)
        for note in notes:
            print(note, file=sys.stderr)
        return list(found.items())

    found = examples(options.images, options.annotations)
    if options.held_out:
        return found, examples(*options.held_out)
    if len(found) < FEWEST:
        raise InputError(f"{options.images} needs {FEWEST} pictures or more, to hold out a fifth")
    return hold_out_fifth(found, options.seed)


def hold_out_fifth(examples: list, seed: int) -> tuple[list, list]:
    order = np.random.default_rng(seed).permutation(len(examples))
    held, kept = np.split(order, [round(len(examples) / 5)])
    return [examples[i] for i in sorted(kept)], [examples[i] for i in sorted(held)]


def main(
    name: str, parser: argparse.ArgumentParser, run: Callable[[argparse.Namespace], dict[str, Any]]
) -> None:
    """Time ``run`` and print its figures. Without ``--json``, store them too."""
    options = parser.parse_args()
    start = time.perf_counter()
    try:
        results = run(options)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    results |= {"seed": options.seed, "seconds": round(time.perf_counter() - start, 1)}
    print(json.dumps(results, indent=None if options.json else 1))
    if not options.json:
        # A folder's full path would say nothing on another machine.
        paths = options.images, options.annotations, *(options.held_out or [])
        words = [Path(path.parent.name, path.name).as_posix() for path in paths]
        if options.held_out:
            words.insert(2, "--held-out")
        record(name, " ".join([name, *words, "--seed", str(options.seed)]), results)
