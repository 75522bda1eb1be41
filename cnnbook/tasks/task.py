"""What a task is, and what passes between it and the steps that all tasks share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from cnnbook.files.dataset import Dataset
from cnnbook.saving import Card
from cnnbook.tasks.holdout import Result
from cnnbook.tasks.inputs import Outputs

if TYPE_CHECKING:
    import keras


@dataclass(frozen=True)
class Settings:
    """How to train. :func:`cnnbook.tasks.pictures.train_folder` describes each."""

    network: str = "auto"
    weights: Path | str | None = None
    side: int | None = None
    fine_tune: bool = False
    balance: bool = False
    seed: int = 0
    progress: bool = False


class Answer(Protocol):
    """What a model says of one input. One with nothing in it has no ``confidence``."""

    @property
    def label(self) -> str: ...
    @property
    def confidence(self) -> float | None: ...

    def ranked(self, count: int) -> list[tuple[str, float]]:
        """Give the first few labels and their probabilities, starting with the answer."""


class Fitted(NamedTuple):
    """A trained model, its outputs for the held-out rows, and any simpler methods' guesses."""

    model: keras.Model
    card: Card
    outputs: list[Outputs]
    baselines: dict[str, np.ndarray]
    notes: list[str]


class Prepared(NamedTuple):
    """A data set that has been read for training.

    Attributes
    ----------
    dataset
        Without the examples that turned out to be unreadable.
    identities, evidence
        As for :func:`cnnbook.tasks.copies.copy_groups`.
    strata
        A number per example, such as its class. Each is split in the same proportion.
    fit
        Takes the rows to train on, the rows to give outputs for, and each row's group of copies.
    started
        The ``time.perf_counter()`` from which the training is timed.
    features
        A pretrained network's, if there is one.
    """

    dataset: Dataset
    identities: Sequence[bytes]
    evidence: list[np.ndarray]
    strata: np.ndarray
    fit: Callable[[np.ndarray, np.ndarray, np.ndarray], Fitted]
    started: float
    features: np.ndarray | None = None


class Trial(NamedTuple):
    """A model's outputs for some ``rows`` of a data set, ready to be scored.

    ``groups`` gives every row's group of copies, and ``trained_on`` the rows that the model learnt
    from, if it was trained on this data set.
    """

    fitted: Fitted
    dataset: Dataset
    rows: np.ndarray
    groups: np.ndarray
    trained_on: np.ndarray | None = None
    features: np.ndarray | None = None


class Task(NamedTuple):
    """All that differs between tasks.

    Attributes
    ----------
    prepare
        Reads a data set's inputs, and says how to fit a model to them.
    decode
        Turns a model's outputs for one input into its answer.
    match_classes
        Numbers a data set's classes as a model's card does.
    score
        Sums up a trial, given the notes so far and the seconds taken. The result has the report.
    """

    prepare: Callable[[Dataset, Settings], Prepared]
    decode: Callable[[Outputs, Card], Answer]
    match_classes: Callable[[Dataset, Card], Dataset]
    score: Callable[[Trial, list[str], float], Result]
