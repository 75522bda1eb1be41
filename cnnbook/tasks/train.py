"""The one way from a data set to a scored model: group the copies, split, fit and score."""

import time
from collections import defaultdict
from dataclasses import replace

import numpy as np

from cnnbook.files.dataset import Dataset
from cnnbook.files.notes import name_places
from cnnbook.tasks import copies, seen, splitting
from cnnbook.tasks.holdout import Result
from cnnbook.tasks.registry import task_named
from cnnbook.tasks.task import Settings, Trial


def train(dataset: Dataset, settings: Settings) -> Result:
    """Train a model, and score it on examples that it has not seen."""
    task = task_named(dataset.task)
    prepared = task.prepare(dataset, settings)
    dataset, strata = prepared.dataset, prepared.strata
    dataset.check_trainable()
    groups, uniform = copies.copy_groups(prepared.identities, prepared.evidence, strata)
    learn, test = splitting.split(dataset, strata, groups, settings.seed)
    fitted = prepared.fit(learn, test, groups)
    identities = [prepared.identities[row] for row in learn]
    card = replace(fitted.card, seen=seen.remember(identities, dataset.kind))

    notes = dataset.all_notes() + _note_copies(dataset, strata, groups) + fitted.notes
    for name in (dataset.class_names[label] for label in uniform):
        notes.append(f"Most examples of {name!r} are almost the same, so its score may flatter.")
    trial = Trial(fitted._replace(card=card), dataset, test, groups, learn, prepared.features)
    return task.score(trial, notes, time.perf_counter() - prepared.started)


def _note_copies(dataset: Dataset, strata: np.ndarray, groups: np.ndarray) -> list[str]:
    families = defaultdict(list)
    for row, group in enumerate(groups.tolist()):
        families[group].append(row)
    notes = []
    repeats = len(groups) - len(families)
    if repeats and not any(dataset.held_out):
        notes.append(
            f"Copies or near copies of another, kept on its side of the split: {repeats:,}"
        )
    mixed = [rows for rows in families.values() if len(rows) > 1 and len(set(strata[rows])) > 1]
    if places := [dataset.places[row] for rows in mixed for row in rows]:
        notes.append(
            f"Kept, though they are alike and have different labels: {name_places(places)}"
        )
    return notes
