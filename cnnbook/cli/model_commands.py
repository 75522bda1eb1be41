"""The commands that train and use models. Each imports what it needs, to keep --help instant."""

from __future__ import annotations

import argparse
import glob
import io
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cnnbook import cluster, runtime, saving
from cnnbook.cli.output import say, tell
from cnnbook.errors import InputError

if TYPE_CHECKING:
    from cnnbook.files.dataset import Dataset
    from cnnbook.tasks.holdout import Result

SOURCE_OPTIONS = ["format", "task", "classes", "split", "text", "label", "encoding", "sheet"]
PICTURE_OPTIONS = ["network", "weights", "side", "fine_tune"]
TRAINING_OPTIONS = [*PICTURE_OPTIONS, "balance"]
BUNDLED_THINGS = {"mnist": "digits", "fashion-mnist": "pictures"}


def train(arguments: argparse.Namespace) -> None:
    if arguments.data in BUNDLED_THINGS:
        _refuse(arguments, SOURCE_OPTIONS + TRAINING_OPTIONS, "your own files", arguments.data)
        _train_bundled(arguments)
        return
    if not Path(arguments.data).exists():
        raise FileNotFoundError(
            f"There is no folder or table {arguments.data}, and it is not mnist or fashion-mnist."
        )
    _refuse(arguments, ["preset"], "mnist or fashion-mnist", "your own files")
    if not arguments.dry_run:
        _check_destinations(arguments)
    from cnnbook.files.sources import read_source

    dataset = read_source(arguments.data, **_given(arguments, SOURCE_OPTIONS))
    if dataset.kind == "text":
        _refuse(arguments, PICTURE_OPTIONS, "pictures", "texts")
    if arguments.dry_run:
        _show(dataset, arguments)
    else:
        _train_own(dataset, arguments)


def evaluate(arguments: argparse.Namespace) -> None:
    _check_report(arguments)
    from cnnbook.tasks.evaluate import evaluate

    options = _given(arguments, SOURCE_OPTIONS)
    result = evaluate(arguments.model, arguments.data, progress=True, **options)
    _finish(result, arguments, told=[], lines=[])


def predict(arguments: argparse.Namespace) -> None:
    from cnnbook.files.predictions import as_dicts, note_changed_cells, write_csv
    from cnnbook.tasks.predict import predict_files

    options = _given(arguments, ["top", "keep", "unfamiliar", "text", "encoding", "sheet"])
    inputs = [found for path in arguments.inputs for found in _expanded(path)]
    predictions, notes = predict_files(arguments.model, inputs, progress=True, **options)
    tell(notes)
    if arguments.json:
        say(json.dumps(as_dicts(predictions)))
        return
    tell(note_changed_cells(predictions))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The CSV is the same bytes under every locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    table = io.StringIO()
    write_csv(predictions, table)
    say(table.getvalue(), end="")


def export(arguments: argparse.Namespace) -> None:
    from cnnbook.export import export

    say(str(export(arguments.model, arguments.out, force=arguments.force)))


def _show(dataset: Dataset, arguments: argparse.Namespace) -> None:
    """Print what was read, for a dry run."""
    summary, *notes = dataset.all_notes()
    if arguments.json:
        tell([summary, *notes])
        say(json.dumps(dataset.as_dict()))
        return
    tell(notes)
    sizes = zip(dataset.class_sizes(), dataset.class_names, strict=True)
    say("\n".join([summary, "", "  examples  class", *(f"{n:10,}  {name}" for n, name in sizes)]))


def _train_own(dataset: Dataset, arguments: argparse.Namespace) -> None:
    told = dataset.all_notes()
    tell(told)
    from cnnbook.tasks.task import Settings
    from cnnbook.tasks.train import train

    options = _given(arguments, TRAINING_OPTIONS)
    result = train(dataset, Settings(seed=arguments.seed, progress=True, **options))
    saving.save(result.model, result.card, arguments.out, force=arguments.force)
    _finish(result, arguments, told, [f"Saved {arguments.out}"])


def _train_bundled(arguments: argparse.Namespace) -> None:
    name, things = arguments.data, BUNDLED_THINGS[arguments.data]
    if Path(name).is_dir():
        tell([f"Training on the bundled {things}. For your own folder, write ./{name}"])
    if arguments.dry_run:
        from cnnbook.files.bundled import read_bundled

        _show(read_bundled(name), arguments)
        return
    if cluster.is_chief():
        _check_destinations(arguments)
    runtime.start_tensorflow()
    from cnnbook.tasks import mnist

    train, card = mnist.train_mnist, mnist.CARD
    if name == "fashion-mnist":
        train, card = mnist.train_fashion_mnist, mnist.FASHION_CARD
    model, accuracy, seconds = train(arguments.preset or "fast", seed=arguments.seed, progress=True)
    lines = [f"{accuracy:.2%} on the test {things}, after {seconds:.1f} s of training"]
    if cluster.is_chief():
        saving.save(model, card, arguments.out, force=arguments.force)
        lines.append(f"Saved {arguments.out}")
        if arguments.report:
            from cnnbook.tasks.evaluate import evaluate

            lines.append(_write_report(evaluate((model, card), name), arguments))
    figures = {"accuracy": accuracy, "seconds": round(seconds, 3)}
    say(json.dumps(figures) if arguments.json else "\n".join(lines))


def _finish(
    result: Result, arguments: argparse.Namespace, told: list[str], lines: list[str]
) -> None:
    """Print a result, with the notes that have not been ``told``, and some closing ``lines``."""
    printed = set(told if arguments.json else told + result.advice)
    tell(note for note in result.notes if note not in printed)
    if arguments.report:
        lines = [*lines, _write_report(result, arguments)]
    if arguments.json:
        say(json.dumps(result.as_dict()))
    else:
        say("\n".join([str(result), "", *lines]).rstrip("\n"))


def _given(arguments: argparse.Namespace, names: list[str]) -> dict:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _refuse(arguments: argparse.Namespace, names: list[str], owner: str, data: str) -> None:
    for name in _given(arguments, names):
        raise InputError(f"--{name.replace('_', '-')} is for {owner}, not for {data}.")


def _check_destinations(arguments: argparse.Namespace) -> None:
    saving.check_destination(arguments.out, force=arguments.force)
    _check_report(arguments)


def _check_report(arguments: argparse.Namespace) -> None:
    if arguments.report:
        saving.check_destination(arguments.report, force=arguments.force, endings=(".html",))


def _write_report(result: Result, arguments: argparse.Namespace) -> str:
    result.write_report(arguments.report, force=arguments.force)
    return f"Wrote {arguments.report}"


def _expanded(path: Path) -> list[Path]:
    """Expand ``*`` and ``?``, as the shells of Windows leave it to the command to do."""
    pattern = str(path).replace("[", "[[]")
    matches = [] if path.exists() else sorted(glob.glob(pattern))  # noqa: PTH207
    return list(map(Path, matches)) or [path]
