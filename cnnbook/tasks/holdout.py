"""How a model does on the examples that were held out of its training."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from cnnbook.files.atomic import replacing
from cnnbook.saving import Card, check_destination
from cnnbook.tasks.review import Finding, Review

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
    """

    model: Any
    card: Card
    accuracy: float
    seconds: float
    classes: list[ClassResult]
    baselines: dict[str, float]
    notes: list[str]
    balanced_accuracy: float
    accuracy_interval: tuple[float, float]
    review: Review = field(default=None, repr=False, compare=False)  # type: ignore[assignment]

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
        from cnnbook.tasks import report

        check_destination(Path(path), force=force, endings=(".html",))
        page = report.page(self, self.review)
        with replacing(Path(path)) as draft:
            draft.write_text(page, encoding="utf-8", errors="backslashreplace")

    def as_dict(self) -> dict[str, Any]:
        """Give everything but the model and its card, ready for JSON."""
        return {
            "accuracy": self.accuracy,
            "accuracy_interval": list(self.accuracy_interval),
            "balanced_accuracy": self.balanced_accuracy,
            "seconds": round(self.seconds, 3),
            "baselines": self.baselines,
            "classes": [row._asdict() for row in self.classes],
            "notes": self.notes,
        }

    def __str__(self) -> str:
        held_out = sum(row.held_out for row in self.classes)
        trained = self.classes[0].trained_on is not None
        low, high = self.accuracy_interval
        lines = [
            f"{self.accuracy:6.1%} on {held_out:,} {'held-out ' * trained}examples",
            f"{'':6} with a 95% interval of {low:.1%} to {high:.1%}",
            f"{self.balanced_accuracy:6.1%} balanced accuracy, which counts each class equally",
        ]
        lines += [f"{value:6.1%} {BASELINES.get(k, k)}" for k, value in self.baselines.items()]
        # Names come last, where wide characters cannot push the numbers out of line.
        lines += [
            "",
            f"{'trained on  held out' if trained else '  examples'}  precision  recall  class",
        ]
        for row in self.classes:
            precision = "-" if row.precision is None else f"{row.precision:.1%}"
            recall = f"{row.recall:.1%}" if row.held_out else "-"
            counts = "".join(f"{n:10,}" for n in (row.trained_on, row.held_out) if n is not None)
            lines.append(f"{counts}{precision:>11}{recall:>8}  {row.name}")
        return "\n".join(lines)


def score(
    model: Any,
    card: Card,
    review: Review,
    trained_on: np.ndarray | None,
    baselines: dict[str, float],
    notes: list[str],
    seconds: float,
) -> Result:
    """Sum up a model's answers. ``trained_on`` are its training labels, if they are known."""
    names = review.examples.class_names
    places = {name: place for place, name in enumerate(names)}
    guesses = np.array([places.get(guess, -1) for guess in review.guesses])
    truths = np.array(review.examples.labels)[review.rows]
    accuracy = float(np.mean(guesses == truths))
    classes = class_results(names, trained_on, truths, guesses)
    balanced = float(np.mean([row.recall for row in classes if row.held_out]))
    ends = interval(accuracy, review.groups)
    return Result(model, card, accuracy, seconds, classes, baselines, notes, balanced, ends, review)


def class_results(
    names: list[str], trained_on: np.ndarray | None, held_out: np.ndarray, guesses: np.ndarray
) -> list[ClassResult]:
    """Score each class, from the labels on both sides and the guesses for the held-out side."""
    precisions, recalls, _, supports = precision_recall_fscore_support(
        held_out, guesses, labels=range(len(names)), zero_division=np.nan
    )
    size = len(names)
    counts = np.full(size, None) if trained_on is None else np.bincount(trained_on, minlength=size)
    columns = (
        a.tolist() for a in (counts, supports.astype(int), precisions, np.nan_to_num(recalls))
    )
    return [
        ClassResult(name, count, support, None if math.isnan(precision) else precision, recall)
        for name, count, support, precision, recall in zip(names, *columns, strict=True)
    ]


def interval(accuracy: float, groups: np.ndarray) -> tuple[float, float]:
    """Give Wilson's 95% interval for an accuracy on examples that come in groups of copies."""
    sizes = np.unique(groups, return_counts=True)[1]
    # Copies are right or wrong together, so they are worth fewer examples: Kish's effective number.
    widening = 1.96**2 * float(np.sum(sizes**2) / sizes.sum() ** 2)
    margin = math.sqrt(widening * accuracy * (1 - accuracy) + widening**2 / 4)
    low, high = ((accuracy + widening / 2 + side) / (1 + widening) for side in (-margin, margin))
    return min(max(low, 0.0), accuracy), max(min(high, 1.0), accuracy)
