"""Classify pictures: choose a network, read the pictures, and say how to fit it."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import median_low
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cnnbook import pretrained, runtime
from cnnbook.errors import InputError
from cnnbook.files.dataset import Pictures
from cnnbook.tasks.classification.pictures import reading
from cnnbook.tasks.task import Prepared, Settings

# What needs TensorFlow is imported late, so that it can load while the pictures are read.
if TYPE_CHECKING:
    import keras

BACKBONES = {"auto": "convnext_tiny", "pretrained": "convnext_tiny", "light": "mobilenet_v2"}
# Pictures whose longer side is at most this, in the median, get the small network.
TINY = 64
MAX_SIDE = 512


class Network(NamedTuple):
    """A backbone's name and weights, or None for the small CNN, and the side of its pictures."""

    name: str | None
    weights: Path | None
    side: int


def prepare(dataset: Pictures, settings: Settings) -> Prepared:
    notes = list(dataset.notes)
    network = _choose_network(median_low(dataset.lengths), settings, notes)
    dataset = replace(dataset, notes=notes)
    started = time.perf_counter()

    @cache
    def backbone() -> keras.Model | None:
        runtime.start_tensorflow()
        from cnnbook import models

        if network.name is None:
            return None
        return models.backbone(network.name, side=network.side, weights=network.weights)

    make_extractor = _choose_extractor(network, backbone)
    with reading.in_background(dataset, network.side, make_extractor, settings.progress) as finish:
        frozen = backbone()
        from cnnbook.tasks.classification.pictures import copies, designs, fitting

        read = finish()
    read.dataset.check_trainable()
    labels = np.array(read.dataset.labels)
    features = None if frozen is None else read.features
    evidence = designs.without_designs(
        copies.similar(read.thumbnails, labels, features), read.greys
    )
    fit = partial(fitting.fit, read, frozen, settings)
    return Prepared(read.dataset, read.identities, evidence, labels, fit, started, features)


def _choose_network(usual_side: int, settings: Settings, notes: list[str]) -> Network:
    choice, side = settings.network, settings.side
    if choice not in (*BACKBONES, "small"):
        raise InputError(f"network must be one of {', '.join(BACKBONES)}, small, not {choice!r}")
    if side is not None and not (32 <= side <= MAX_SIDE and side % 32 == 0):
        raise InputError(f"--side must be a multiple of 32 up to {MAX_SIDE}, not {side}.")
    found = f"The pictures are typically {usual_side:,} pixels long."
    if choice == "auto" and usual_side <= TINY and not (settings.fine_tune or side):
        choice = "small"
    if choice != "small":
        name, weights = _find_weights(settings)
        row = pretrained.checkpoint(name)
        notes.append(f"{found} Using the pretrained {row.title}, at {side or row.side}.")
        return Network(name, weights, side or row.side)
    if settings.fine_tune or (side or 0) > TINY:
        raise InputError(f"The small CNN takes no --fine-tune, and no --side above {TINY}.")
    side = side or min(max(usual_side, 8), TINY)
    notes.append(f"{found} Using a small CNN, trained from scratch, at {side}.")
    if settings.weights is not None:
        notes.append(f"The small CNN has no use for {settings.weights}.")
    return Network(None, None, side)


def _find_weights(settings: Settings) -> tuple[str, Path]:
    """Give the backbone's name and the file of its weights."""
    name, is_light = BACKBONES[settings.network], settings.network == "light"
    if settings.weights is not None:
        name = name if is_light else pretrained.architecture_of(settings.weights)
        return name, Path(settings.weights)
    try:
        return name, pretrained.download(name)
    except ConnectionError as error:
        light = "" if is_light else "--network light (14 MB) or "
        advice = f"Name a copy with --weights, or try {light}--network small (no download)."
        raise ConnectionError(f"{str(error).rstrip('.')}. {advice}") from error


def _choose_extractor(
    network: Network, backbone: Callable[[], keras.Model]
) -> Callable[[], reading.Extractor]:
    """Choose the quickest way from pixels to what the new layers are trained on."""
    shape = reading.BATCH_SIZE, network.side, network.side, 3
    if network.name is None:
        return lambda: np.asarray
    if network.name == "convnext_tiny" and not runtime.has_gpu():
        from cnnbook.pretrained import quick_convnext

        if flatbuffer := quick_convnext.flatbuffer(pretrained.read_weights(network.weights), shape):
            return partial(quick_convnext.interpreter, flatbuffer)
    model = backbone()
    from cnnbook.tasks import keras_models

    graph = keras_models.traced(model)
    graph(np.zeros(shape))  # It is traced once, before the threads share it.

    def extract(pictures: np.ndarray) -> np.ndarray:
        return graph(pictures)[0]

    return lambda: extract
