"""Train a classifier on a folder of pictures, and classify pictures with a saved model."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cnnbook.errors import InputError
from cnnbook.files.dataset import Dataset
from cnnbook.files.gathering import gather_pictures
from cnnbook.files.in_memory import FileLike, Picture, as_pictures
from cnnbook.files.sources import read_source
from cnnbook.saving import Card
from cnnbook.tasks import inputs
from cnnbook.tasks.holdout import Result
from cnnbook.tasks.registry import task_named
from cnnbook.tasks.task import Settings
from cnnbook.tasks.train import train

# What needs TensorFlow is imported late, so that a bad folder is refused without the wait.
if TYPE_CHECKING:
    import keras


def train_folder(
    folder: FileLike | Dataset,
    *,
    network: str = "auto",
    weights: Path | str | None = None,
    side: int | None = None,
    fine_tune: bool = False,
    balance: bool = False,
    split: str | Sequence[str] | None = None,
    classes: str | None = None,
    format: str | None = None,
    task: str | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Result:
    """Train a classifier on a folder that has a sub-folder of pictures for each class.

    The folder's own split is used if it has one. Otherwise a fifth of each class is held out, with
    copies, crops, mirror images and bursts on one side. A file that cannot be read is left out, and
    named in the result's notes.

    Parameters
    ----------
    folder
        A zip, a table of pictures and every other format of
        :func:`cnnbook.files.sources.read_source` work too.
    network
        ``"pretrained"`` trains a new last layer on ConvNeXt-Tiny's frozen features, and ``"light"``
        on MobileNetV2's. ``"small"`` trains a small CNN from scratch. ``"auto"`` is ``"small"`` for
        tiny pictures, and otherwise ``"pretrained"``.
    weights
        A local copy of either network's weights, in place of the download. It decides the network.
    side
        The pictures are squeezed to this square, a multiple of 32. For ConvNeXt the default is 160.
    fine_tune
        Also train the network's last blocks, and keep the result if it is better on validation.
    balance
        Answer rare classes as readily as common ones, at some cost in accuracy.
    split, classes, format, task
        As for :func:`cnnbook.files.sources.read_source`. Needed only if the folder can be read in
        several ways.
    seed
        Decides the split and the training.
    progress
        Show progress bars, if stderr is a terminal.

    Returns
    -------
    cnnbook.tasks.holdout.Result
        Its model maps pixels from 0 to 255, shaped (side, side, 3), to calibrated logits.
    """
    dataset = read_source(folder, split=split, classes=classes, format=format, task=task)
    if dataset.kind == "text":
        return train(dataset, Settings(balance=balance, seed=seed, progress=progress))
    return train(dataset, Settings(network, weights, side, fine_tune, balance, seed, progress))


def train_pictures(
    pictures: Sequence[Picture] | np.ndarray,
    labels: Sequence[object] | np.ndarray,
    *,
    network: str = "auto",
    weights: Path | str | None = None,
    side: int | None = None,
    fine_tune: bool = False,
    balance: bool = False,
    seed: int = 0,
    progress: bool = False,
) -> Result:
    """Train as :func:`train_folder` does, on pictures and a label for each.

    ``pictures`` is an array shaped (count, height, width), with or without channels, or a list of
    anything that :func:`cnnbook.files.pictures.read_picture` takes.
    """
    dataset = gather_pictures(as_pictures(pictures), list(map(str, labels)), "<pictures>")
    dataset.check_trainable()
    return train(dataset, Settings(network, weights, side, fine_tune, balance, seed, progress))


def classify_pictures(
    model: keras.Model, card: Card, paths: Sequence[Picture], *, progress: bool = False
) -> list[tuple[str, float | None]]:
    """Give a label and its probability for each picture, in order.

    A picture is anything that :func:`cnnbook.files.pictures.read_picture` takes, and one that
    cannot be read raises as it does there. For a model of digits, each digit is found and framed as
    MNIST's are. A row of them gives one label, such as ``"050"``, with the product of their
    probabilities. Other ink in the row stands as ``?``, and a picture with no writing gives
    ``("blank", None)``. A warning names the pictures that are unlike any that the model was trained
    on, or that have further rows.
    """
    from cnnbook.tasks import keras_models

    if card.input_kind == "text":
        raise InputError("This model reads text, not pictures")
    pictures = as_pictures(paths)
    outputs = inputs.run_pictures(keras_models.runner(model, card), card, pictures, progress)
    pairs = list(zip(map(str, pictures), outputs, strict=True))
    if odd := [name for name, own in pairs if own.is_unfamiliar]:
        warnings.warn(f"Unlike the training pictures: {', '.join(odd)}", stacklevel=2)
    if longer := [name for name, own in pairs if own.has_other_rows]:
        warnings.warn(f"Only one of several rows was read: {', '.join(longer)}", stacklevel=2)
    answers = [task_named(card.task).decode(own, card) for own in outputs]
    return [(answer.label, answer.confidence) for answer in answers]
