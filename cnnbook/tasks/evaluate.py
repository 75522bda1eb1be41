"""Score a saved model on labelled pictures or texts."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from cnnbook import saving
from cnnbook.errors import InputError
from cnnbook.files.bundled import BUNDLED, read_bundled
from cnnbook.files.dataset import Dataset, Pictures
from cnnbook.files.folders import read_batches
from cnnbook.files.in_memory import File, FileLike, Pixels
from cnnbook.files.pictures import read_square
from cnnbook.files.sources import read_source
from cnnbook.saving import Card
from cnnbook.tasks import copies, inputs, seen
from cnnbook.tasks.holdout import Result
from cnnbook.tasks.inputs import Found, Outputs, Runner
from cnnbook.tasks.registry import task_named
from cnnbook.tasks.task import Fitted, Trial

if TYPE_CHECKING:
    import keras


def evaluate(
    model: Path | str | IO[bytes] | tuple[keras.Model, Card],
    source: FileLike | Dataset,
    *,
    format: str | None = None,
    task: str | None = None,
    classes: str | None = None,
    split: str | Sequence[str] | None = None,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    progress: bool = False,
) -> Result:
    """Score a model on every example of a source, or on the held-out part if it has its own split.

    Classes are matched by name. Examples of a class that the model does not know count as
    mistakes. A note says how many of the examples the model has seen in training.

    Parameters
    ----------
    model
        A saved model's file, or a model and its card.
    source
        Any format that training takes, or ``"mnist"`` or ``"fashion-mnist"`` for their test sets.
    format, task, classes, split, text, label, encoding, sheet
        As for :func:`cnnbook.files.sources.read_source`.
    progress
        Show a progress bar, if stderr is a terminal.

    Returns
    -------
    cnnbook.tasks.holdout.Result
        Its classes' ``trained_on`` is None.
    """
    if not isinstance(model, Path | str | tuple):
        model = saving.load(model)
    card = model[1] if isinstance(model, tuple) else saving.read_keras_card(model)
    own_task = task_named(card.task)
    if task not in (None, card.task):
        raise InputError(f"The model is for {card.task}, not for {task}.")
    dataset: Dataset
    if isinstance(source, str) and source in BUNDLED:
        dataset = read_bundled(source, parts=["test"])
    else:
        dataset = read_source(
            source,
            format=format,
            classes=classes,
            split=split,
            text=text,
            label=label,
            encoding=encoding,
            sheet=sheet,
            card=card,
        )
    if (dataset.kind == "text") != (card.input_kind == "text"):
        raise InputError(f"{source} holds {dataset.kind}s, and the model reads {card.input_kind}s.")
    dataset = own_task.match_classes(dataset, card)
    # The model is loaded last, so that a bad source is refused without the wait.
    network = model[0] if isinstance(model, tuple) else saving.load_model(model, card)
    from cnnbook.tasks import keras_models

    start, runner = time.perf_counter(), keras_models.runner(network, card)
    if dataset.kind == "text":
        notes = dataset.notes + inputs.note_long_texts(dataset.lengths, dataset.places)
        dataset, texts = replace(dataset, notes=notes), inputs.tokenized(dataset.inputs)
        outputs = inputs.run_texts(runner, card, texts, progress)
        identities = list(map(inputs.text_identity, texts))
    else:
        dataset, outputs, identities = _run_pictures(dataset, runner, card, progress)

    notes = dataset.all_notes() + seen.note_seen(card.seen, identities)
    if strange := sum(bool(each.is_unfamiliar) for each in outputs):
        notes.append(f"Unlike the pictures that the model was trained on: {strange:,}")
    fitted = Fitted(network, card, outputs, baselines={}, notes=[])
    trial = Trial(fitted, dataset, np.arange(len(outputs)), copies.first_rows(identities))
    return own_task.score(trial, notes, time.perf_counter() - start)


def _run_pictures(
    dataset: Pictures, runner: Runner, card: Card, progress: bool
) -> tuple[Pictures, list[Outputs], list[bytes]]:
    """Give the pictures that can be read, the model's outputs for them, and a digest of each."""
    problems: dict[File | Pixels, str] = {}
    side = runner.shape[0]

    def read(picture: File | Pixels) -> Found | None:
        if dataset.format == "bundled" and card.input_kind != "picture":
            return Found([read_square(picture, side)[..., :1]])  # It is framed already.
        try:
            return inputs.find_inputs(card, picture, side=side)
        except (InputError, OSError) as error:
            problems[picture] = str(error)
            return None

    outputs: list[Outputs] = []
    identities = []
    for batch in read_batches(read, dataset.inputs, progress):
        readable = [found for found in batch if found is not None]
        outputs += inputs.run_found(runner, readable)
        identities += [inputs.picture_identity(np.array(found.inputs)) for found in readable]
    if not outputs:
        raise InputError(f"None of the pictures can be read. {next(iter(problems.values()))}")
    return dataset.without(problems), outputs, identities
