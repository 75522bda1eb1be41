"""Read every picture once, on all cores, and keep only a few kilobytes for each."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np
from PIL import Image
from tqdm import tqdm

from cnnbook.errors import InputError
from cnnbook.files.dataset import Pictures
from cnnbook.files.in_memory import File, Pixels
from cnnbook.files.pictures import read_square
from cnnbook.tasks.inputs import picture_identity

# Gives the features of a batch of pictures.
Extractor = Callable[[np.ndarray], np.ndarray]

BATCH_SIZE = 8
# The search for near copies compares colour at the first size, and grey at the second.
THUMBNAIL, DETAIL = 32, 96
# More threads could hold too many huge pictures at once.
MAX_THREADS = 8


class Read(NamedTuple):
    """The pictures that could be read, with the features, two small copies and a digest of each."""

    dataset: Pictures
    features: np.ndarray
    thumbnails: np.ndarray
    greys: np.ndarray
    identities: list[bytes]


@contextmanager
def in_background(
    dataset: Pictures, side: int, make_extractor: Callable[[], Extractor], progress: bool
) -> Iterator[Callable[[], Read]]:
    """Start to read, and yield a function that waits for the result.

    Each thread gets an extractor of its own, which is always given ``BATCH_SIZE`` pictures.
    """
    starts = range(0, len(dataset.inputs), BATCH_SIZE)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = min(cores or 1, MAX_THREADS, len(starts))
    idle: SimpleQueue[Extractor] = SimpleQueue()
    for _ in range(threads):
        idle.put(make_extractor())
    problems: dict[File | Pixels, str] = {}

    def read_batch(start: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray, bytes]]:
        files, pictures = dataset.inputs[start : start + BATCH_SIZE], []
        for file in files:
            try:
                pictures.append(read_square(file, side, sensor_bits=dataset.sensor_bits))
            except (InputError, OSError) as error:
                problems[file] = str(error)
        full_batch = np.resize(np.array(pictures, "uint8"), (BATCH_SIZE, side, side, 3))
        extract = idle.get()
        try:
            features = extract(full_batch)
        finally:
            idle.put(extract)
        bar.update(len(files))
        return [
            (features[n], thumbnail(p), grey(p), picture_identity(p))
            for n, p in enumerate(pictures)
        ]

    def finish() -> Read:
        rows = [row for batch in batches for row in batch]
        bar.close()
        readable = dataset.without({f: problems[f] for f in dataset.inputs if f in problems})
        if not rows:
            raise readable.error("None of the pictures can be read.")
        features, thumbnails, greys, identities = zip(*rows, strict=True)
        return Read(
            readable, np.array(features), np.array(thumbnails), np.array(greys), list(identities)
        )

    disable = None if progress else True
    pool, interval = ThreadPoolExecutor(threads), sys.getswitchinterval()
    with tqdm(total=len(dataset.inputs), unit="file", leave=False, disable=disable) as bar:
        try:
            # Decoding needs Python's lock often, and the caller's imports would hold it for 5 ms.
            sys.setswitchinterval(2e-4)
            batches = pool.map(read_batch, starts)
            yield finish
        finally:
            pool.shutdown(cancel_futures=True)
            sys.setswitchinterval(interval)


def thumbnail(picture: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(picture).resize((THUMBNAIL,) * 2, Image.Resampling.BILINEAR))


def grey(picture: np.ndarray) -> np.ndarray:
    side = min(len(picture), DETAIL)
    image = Image.fromarray(picture).convert("L")
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR))
