"""Train a classifier on a table of texts, and classify texts with a saved model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cnnbook.errors import InputError
from cnnbook.files.dataset import Dataset
from cnnbook.files.in_memory import FileLike
from cnnbook.files.sources import read_source
from cnnbook.saving import Card
from cnnbook.tasks import inputs
from cnnbook.tasks.holdout import Result
from cnnbook.tasks.registry import task_named
from cnnbook.tasks.task import Settings
from cnnbook.tasks.train import train

# What needs TensorFlow is imported late, so that a bad table is refused without the wait.
if TYPE_CHECKING:
    import keras


def train_table(
    path: FileLike | Dataset,
    *,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    task: str | None = None,
    balance: bool = False,
    seed: int = 0,
    progress: bool = False,
) -> Result:
    """Train a classifier on four fifths of a table of texts, and score it on the rest.

    Texts that differ only in case, spaces, punctuation or a few words stay on one side of the
    split. The model keeps nothing of rare words and phrases, and holds the others only as hashes.

    Parameters
    ----------
    path, text, label, encoding, sheet, task
        As for :func:`cnnbook.files.sources.read_source`, which takes every format. A table of
        pictures is trained on as by :func:`cnnbook.tasks.pictures.train_folder`.
    balance
        Answer rare classes as readily as common ones, at some cost in accuracy.
    seed
        Decides the split and the training.
    progress
        Show progress bars, if stderr is a terminal.

    Returns
    -------
    cnnbook.tasks.holdout.Result
        Its model is for :func:`classify_texts`. Its baselines include ``"tfidf"``.
    """
    dataset = read_source(path, text=text, label=label, encoding=encoding, sheet=sheet, task=task)
    return train(dataset, Settings(balance=balance, seed=seed, progress=progress))


def classify_texts(
    model: keras.Model, card: Card, texts: Sequence[str], *, progress: bool = False
) -> list[tuple[str, float | None]]:
    """Give a label and its probability for each text, or ``("blank", None)`` for an empty one."""
    from cnnbook.tasks import keras_models

    if card.vocabulary is None:
        raise InputError("This model has no vocabulary, so it cannot read text.")
    if isinstance(texts, str):
        raise TypeError("Pass a list of texts, not one string.")
    runner = keras_models.runner(model, card)
    outputs = inputs.run_texts(runner, card, inputs.tokenized(texts), progress)
    answers = [task_named(card.task).decode(own, card) for own in outputs]
    return [(answer.label, answer.confidence) for answer in answers]
