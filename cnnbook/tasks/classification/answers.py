"""Turn a model's logits into a label with its confidence."""

from typing import NamedTuple

import numpy as np

from cnnbook.saving import Card
from cnnbook.tasks.inputs import Outputs


class Answer(NamedTuple):
    """A label and its probability.

    ``probabilities`` is shaped (found, classes): it has one row, but none for a blank input and
    several for a row of digits.
    """

    label: str
    confidence: float | None
    probabilities: np.ndarray
    card: Card
    pattern: str

    def ranked(self, count: int) -> list[tuple[str, float]]:
        return ranked(self.probabilities, self.card, self.pattern, count)


def decode(outputs: Outputs, card: Card) -> Answer:
    logits = outputs.arrays.get("logits")
    if logits is None:
        return Answer("blank", None, np.zeros((0, len(card.class_names))), card, "")
    probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    ((label, confidence),) = ranked(probabilities, card, outputs.pattern, 1)
    return Answer(label, confidence, probabilities, card, outputs.pattern)


def ranked(
    probabilities: np.ndarray, card: Card, pattern: str, count: int
) -> list[tuple[str, float]]:
    """Give the first few labels and their probabilities. Several digits fill in the ``pattern``.

    Examples
    --------
    >>> probabilities = np.array([[0.75, 0.25], [0.125, 0.875]])
    >>> ranked(probabilities, Card("digit", ["0", "1"]), "{}?{}", 2)
    [('0?1', 0.65625), ('1?1', 0.21875)]
    """
    if not len(probabilities):
        return []
    best: list[tuple[list[str], float]] = [([], 1.0)]
    for place, row in enumerate(probabilities):
        weighted = row if card.adjustment is None else row * np.exp(card.adjustment)
        classes = np.argsort(-weighted, kind="stable")[:count].tolist()
        best = [
            ([*names, card.class_names[label]], so_far * float(row[label]))
            for names, so_far in best
            for label in classes
        ]
        if place > 0:
            best = sorted(best, key=lambda pair: -pair[1])[:count]
    return [(pattern.format(*names), probability) for names, probability in best]
