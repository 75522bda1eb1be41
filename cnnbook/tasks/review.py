"""A model's answers, example by example: its mistakes, and the labels that are probably wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cnnbook.files.dataset import Dataset
from cnnbook.files.in_memory import File, Pixels

# A label is in doubt if another class is likelier than not, and this many times as likely as it.
# Among many classes a wrong label gets far less probability, so the factor grows with them.
ODDS = 5


class Finding(NamedTuple):
    """An example whose label a model disagrees with.

    Attributes
    ----------
    place
        Where to mend it: a file's path, a row's number, or a string that names a table and a row.
    input
        The text, or the picture as :func:`cnnbook.files.pictures.read_picture` takes it.
    label, guess
        The class that the source gives it, and the one that the model does.
    confidence
        The model's probability for its guess.
    """

    place: object
    input: File | Pixels | str
    label: str
    guess: str
    confidence: float


@dataclass(frozen=True)
class Review:
    """The scored ``rows`` of the examples, with a guess, a confidence and a group of copies each.

    ``unseen_probabilities`` gives rows, and probabilities from models not trained on them.
    """

    examples: Dataset
    rows: np.ndarray
    guesses: list[str]
    confidences: np.ndarray
    groups: np.ndarray
    unseen_probabilities: Callable[[], tuple[np.ndarray, np.ndarray]]

    @cached_property
    def labels(self) -> np.ndarray:
        """The class number of every example, scored or not."""
        return np.array(self.examples.labels)

    @cached_property
    def truths(self) -> list[str]:
        return [self.examples.class_names[label] for label in self.labels[self.rows]]

    @cached_property
    def mistakes(self) -> list[Finding]:
        order = np.argsort(-self.confidences, kind="stable").tolist()
        wrong = (n for n in order if self.guesses[n] != self.truths[n])
        return [self._finding(self.rows[n], self.guesses[n], self.confidences[n]) for n in wrong]

    @cached_property
    def suspects(self) -> list[Finding]:
        rows, probabilities = self.unseen_probabilities()
        own = probabilities[np.arange(len(rows)), self.labels[rows]]
        best, names = probabilities.max(axis=1), self.examples.class_names
        right = self.rows[np.array(self.guesses) == np.array(self.truths)]
        odds = max(ODDS, len(names) / 2)
        doubted = (best > 0.5) & (best > odds * own) & ~np.isin(rows, right)
        order = (n for n in np.argsort(own / best, kind="stable") if doubted[n])
        return [self._finding(rows[n], names[probabilities[n].argmax()], best[n]) for n in order]

    def _finding(self, row: int, guess: str, confidence: float) -> Finding:
        examples = self.examples
        label = examples.class_names[self.labels[row]]
        return Finding(examples.places[row], examples.inputs[row], label, guess, float(confidence))
