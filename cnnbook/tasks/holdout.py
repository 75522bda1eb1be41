"""How a model does on the examples that were held out of its training."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cnnbook.files.atomic import replacing
from cnnbook.saving import Card, check_destination
from cnnbook.tasks.review import Finding, Review

if TYPE_CHECKING:
    import keras

BASELINES = {"majority": "always the commonest class", "tfidf": "TF-IDF, logistic regression"}


class ClassResult(NamedTuple):
    """One class's counts and scores. Precision is None if the class was never predicted."""

    name: str
    trained_on: int | None
    held_out: int
    precision: float | None
    recall: float


@dataclass(frozen=True)
class Result:
    """A trained model and its scores on the held-out examples. ``print`` it for a report.

    Attributes
    ----------
    model, card
        What :func:`cnnbook.saving.save` takes.
    accuracy
        Share of the held-out examples that the model gets right.
    seconds
        Time taken.
    classes
        One for each of the card's class names.
    baselines
        Accuracies of simpler methods on the same examples, by name.
    notes
        Sentences on what was read, chosen, merged or left out.
    balanced_accuracy
        The mean of the classes' recalls, in which a rare class counts as much as a common one.
    accuracy_interval
        Wilson's 95% interval for the accuracy. Copies count as one example.
    copies, accuracy_without_copies
        How many held-out examples are near copies of training ones, as they can be in a source's
        own split, and the accuracy on the others. That is None if there are no others.
    advice
        Those of the notes that say how to read or to improve the scores.
    """

    model: keras.Model
    card: Card
    accuracy: float
    seconds: float
    classes: list[ClassResult]
    baselines: dict[str, float]
    notes: list[str]
    balanced_accuracy: float
    accuracy_interval: tuple[float, float]
    review: Review = field(repr=False, compare=False)
    copies: int
    accuracy_without_copies: float | None
    advice: list[str]
    page: Callable[[Result], str] = field(repr=False, compare=False)

    @property
    def mistakes(self) -> list[Finding]:
        """The scored examples that the model gets wrong, the most confident first."""
        return self.review.mistakes

    @property
    def suspects(self) -> list[Finding]:
        """The examples whose label is probably wrong, the likeliest first.

        Training examples are included: each is judged by a model that was not fitted to it. The
        first use can take some seconds, and may read the pictures again.
        """
        return self.review.suspects

    def write_report(self, path: Path | str, *, force: bool = False) -> None:
        """Write one self-contained HTML page. It holds some of the pictures or texts.

        An existing file is replaced only if ``force`` is true.
        """
        check_destination(Path(path), force=force, endings=(".html",))
        page = self.page(self)
        with replacing(Path(path)) as draft:
            draft.write_text(page, encoding="utf-8", errors="backslashreplace")

    def as_dict(self) -> dict[str, object]:
        """Give everything but the model and its card, ready for JSON."""
        return {
            "accuracy": self.accuracy,
            "accuracy_interval": list(self.accuracy_interval),
            "balanced_accuracy": self.balanced_accuracy,
            "copies": self.copies,
            "accuracy_without_copies": self.accuracy_without_copies,
            "seconds": round(self.seconds, 3),
            "baselines": self.baselines,
            "classes": [row._asdict() for row in self.classes],
            "notes": self.notes,
        }

    def __str__(self) -> str:
        sections = [self._score_lines(), self._class_lines(), self.advice]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def _score_lines(self) -> list[str]:
        count = sum(row.held_out for row in self.classes)
        examples = "examples" if self.classes[0].trained_on is None else "held-out examples"
        low, high = self.accuracy_interval
        lines = [
            f"{self.accuracy:6.1%} on {count:,} {examples}",
            f"{'':6} with a 95% interval of {low:.1%} to {high:.1%}",
        ]
        if self.accuracy_without_copies is None:
            lines.append(f"{'':6} but all of them are near copies of training examples")
        elif self.copies:
            lines.append(
                f"{self.accuracy_without_copies:6.1%} without the {self.copies:,} that are near "
                "copies of training examples"
            )
        lines.append(
            f"{self.balanced_accuracy:6.1%} balanced accuracy, which counts each class equally"
        )
        for name, value in self.baselines.items():
            lines.append(f"{value:6.1%} {BASELINES.get(name, name)}")
        return lines

    def _class_lines(self) -> list[str]:
        # Names come last, where wide characters cannot push the numbers out of line.
        counts = "  examples" if self.classes[0].trained_on is None else "trained on  held out"
        lines = [f"{counts}  precision  recall  class"]
        for row in self.classes:
            precision = "-" if row.precision is None else f"{row.precision:.1%}"
            recall = f"{row.recall:.1%}" if row.held_out else "-"
            counts = "".join(f"{n:10,}" for n in (row.trained_on, row.held_out) if n is not None)
            lines.append(f"{counts}{precision:>11}{recall:>8}  {row.name}")
        return lines


def interval(accuracy: float, groups: np.ndarray) -> tuple[float, float]:
    """Give Wilson's 95% interval for an accuracy on examples that come in groups of copies."""
    sizes = np.unique(groups, return_counts=True)[1]
    # Copies are right or wrong together, so they are worth fewer examples: Kish's effective number.
    widening = 1.96**2 * float(np.sum(sizes**2) / sizes.sum() ** 2)
    margin = math.sqrt(widening * accuracy * (1 - accuracy) + widening**2 / 4)
    low, high = ((accuracy + widening / 2 + side) / (1 + widening) for side in (-margin, margin))
    return min(max(low, 0.0), accuracy), max(min(high, 1.0), accuracy)
