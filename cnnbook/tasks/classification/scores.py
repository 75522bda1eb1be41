"""Score a classifier's answers, class by class."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from cnnbook.files.dataset import Dataset
from cnnbook.files.labels import fold
from cnnbook.files.notes import name_places, name_some
from cnnbook.saving import Card
from cnnbook.tasks.classification import answers
from cnnbook.tasks.holdout import ClassResult, Result, interval
from cnnbook.tasks.review import Review
from cnnbook.tasks.task import Trial

# A class whose recall is below this is hardly ever found.
HARDLY = 0.25


def match_classes(dataset: Dataset, card: Card) -> Dataset:
    """Number the classes as the model does. Those that it does not know come last."""
    names = list(map(str, card.class_names))
    if card.input_kind == "digit" and all(map(str.isdecimal, names)):
        names += [name for name in dataset.class_names if name.isdecimal() and len(name) > 1]
    numbers = {fold(name): number for number, name in enumerate(names)}
    numbers |= {name: number for number, name in enumerate(names)}
    unknown = [
        name for name in dataset.class_names if numbers.keys().isdisjoint({name, fold(name)})
    ]
    ours = name_some(map(repr, names), 10)
    if unknown == dataset.class_names:
        theirs = name_some(map(repr, unknown), 10)
        raise dataset.error(f"The model knows none of its classes ({theirs}), only {ours}.")
    notes = list(dataset.notes)
    if unknown:
        sizes = Counter(dataset.class_names[label] for label in dataset.labels)
        counts = name_some((f"{name!r} ({sizes[name]:,})" for name in unknown), 20)
        notes.append(f"Counted as mistakes, since the model knows only {ours}: {counts}")
    numbers |= {name: number for number, name in enumerate(unknown, len(names))}
    renumbered = [numbers.get(name, numbers.get(fold(name), 0)) for name in dataset.class_names]
    labels = [renumbered[label] for label in dataset.labels]
    return replace(dataset, targets=labels, class_names=names + unknown, notes=notes)


def score(trial: Trial, notes: list[str], seconds: float) -> Result:
    dataset, rows, (model, card, outputs, *_) = trial.dataset, trial.rows, trial.fitted
    said = [answers.decode(each, card) for each in outputs]
    numbers = {name: number for number, name in enumerate(dataset.class_names)}
    guesses = np.array([numbers.get(answer.label, -1) for answer in said])
    labels = np.array(dataset.labels)
    truths = labels[rows]
    is_right = guesses == truths
    trained_on = None if trial.trained_on is None else labels[trial.trained_on]
    classes = class_results(dataset.class_names, trained_on, truths, guesses)

    commonest = np.bincount(truths if trained_on is None else trained_on).argmax()
    others = {"majority": commonest, **trial.fitted.baselines}
    is_copy = _copies_of_training(trial)
    if copies := [dataset.places[row] for row in rows[is_copy]]:
        notes.append(f"Held out, though near copies of training examples: {name_places(copies)}")
    notes += _gaps(said, classes)
    advice = _advice(classes, card)

    review = Review(
        dataset,
        rows,
        [answer.label for answer in said],
        np.array([answer.confidence or 0 for answer in said]),
        trial.groups[rows],
        partial(_unseen_probabilities, trial, said),
    )
    return Result(
        model,
        card,
        accuracy=float(is_right.mean()),
        seconds=seconds,
        classes=classes,
        baselines={name: float(np.mean(guessed == truths)) for name, guessed in others.items()},
        notes=notes + advice,
        balanced_accuracy=float(np.mean([row.recall for row in classes if row.held_out])),
        accuracy_interval=interval(float(is_right.mean()), review.groups),
        review=review,
        copies=len(copies),
        accuracy_without_copies=None if is_copy.all() else float(is_right[~is_copy].mean()),
        advice=advice,
        page=_page,
    )


def class_results(
    names: list[str], trained_on: np.ndarray | None, truths: np.ndarray, guesses: np.ndarray
) -> list[ClassResult]:
    """Score each class. ``trained_on`` are the training labels, and a guess of -1 is no class."""

    def count(labels: np.ndarray) -> list[int]:
        return np.bincount(labels[labels >= 0], minlength=len(names)).tolist()

    sizes, answered, found = count(truths), count(guesses), count(truths[truths == guesses])
    learnt = None if trained_on is None else count(trained_on)
    return [
        ClassResult(
            name,
            trained_on=learnt[label] if learnt else None,
            held_out=sizes[label],
            precision=found[label] / answered[label] if answered[label] else None,
            recall=found[label] / max(sizes[label], 1),
        )
        for label, name in enumerate(names)
    ]


def _copies_of_training(trial: Trial) -> np.ndarray:
    """Say, for each scored example, whether a near copy of it was trained on."""
    if trial.trained_on is None:
        return np.zeros(len(trial.rows), bool)
    return np.isin(trial.groups[trial.rows], trial.groups[trial.trained_on])


def _gaps(said: list[answers.Answer], classes: list[ClassResult]) -> list[str]:
    """Write notes on the examples without an answer, and the classes without an example."""
    notes = []
    if blank := sum(answer.confidence is None for answer in said):
        notes.append(f"Found blank, and counted as mistakes: {blank:,}")
    if unscored := [row.name for row in classes if not row.held_out]:
        notes.append(f"These classes have no example to score: {name_some(unscored, 50)}")
    return notes


def _advice(classes: list[ClassResult], card: Card) -> list[str]:
    if card.adjustment:
        return ["Rare classes are answered more readily. Judge by the balanced accuracy."]
    known = [row for row in classes if row.held_out and row.name in card.class_names]
    missed = [repr(row.name) for row in known if row.recall < HARDLY]
    if not missed:
        return []
    return [
        f"Hardly ever found: {name_some(missed, 10)}. If a class is rare, training with --balance "
        "finds more of it, at some cost in accuracy."
    ]


def _unseen_probabilities(
    trial: Trial, said: list[answers.Answer]
) -> tuple[np.ndarray, np.ndarray]:
    """Give rows and their probabilities, each from a model that was not trained on that row."""
    if trial.trained_on is not None:
        from cnnbook.tasks.classification.out_of_fold import out_of_fold

        rows = np.arange(len(trial.groups))
        return rows, out_of_fold(trial.dataset, trial.groups, trial.features)
    # A row of digits has no one probability for each class, and an unknown class has none.
    classes, labels = len(trial.fitted.card.class_names), trial.dataset.labels
    single = [n for n, a in enumerate(said) if len(a.probabilities) == 1 and labels[n] < classes]
    probabilities = np.array([said[row].probabilities[0] for row in single])
    return np.array(single, int), probabilities.reshape(-1, classes)


def _page(result: Result) -> str:
    from cnnbook.tasks.classification import report  # It needs TensorFlow.

    return report.page(result)
