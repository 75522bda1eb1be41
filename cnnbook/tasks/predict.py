"""Classify the pictures or texts in a reader's files with a saved model."""

from collections.abc import Sequence
from pathlib import Path

from cnnbook.errors import InputError
from cnnbook.files.folders import is_folder_or_zip, pictures_in
from cnnbook.files.in_memory import File, FileLike, Picture, Pixels, as_pictures, on_disk
from cnnbook.files.notes import name_rows
from cnnbook.files.pictures import read_header
from cnnbook.files.predictions import Cell, Prediction, spare_names
from cnnbook.files.tables import read_texts
from cnnbook.files.tables.columns import Names, listed
from cnnbook.files.unlabelled import TABLES, table_pictures
from cnnbook.saving import Card
from cnnbook.tasks.inputs import Outputs, note_long_texts, run_pictures, run_texts, tokenized
from cnnbook.tasks.opening import open_model
from cnnbook.tasks.registry import task_named
from cnnbook.tasks.task import Answer


def predict_files(
    model_file: FileLike,
    inputs: Picture | Sequence[Picture],
    *,
    top: int = 1,
    keep: str | Sequence[str] | None = None,
    unfamiliar: bool = False,
    text: str | Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    progress: bool = False,
) -> tuple[list[Prediction], list[str]]:
    """Classify every picture or text in the inputs, in order.

    Parameters
    ----------
    model_file
        Written by :func:`cnnbook.saving.save` or, as LiteRT or ONNX, by
        :func:`cnnbook.export.export`. A path or a file object.
    inputs
        Pictures, folders or zips of them, and tables of their names or pixels. For a model of text,
        tables and ``.txt`` files. A file object can stand for a path, and an array or a PIL image
        for a picture's.
    top
        How many of the likeliest labels to give. Each prediction's ``more`` gets ``label_2``,
        ``confidence_2`` and so on.
    keep
        The tables' columns, such as ids, to copy into ``more``.
    unfamiliar
        Add ``unfamiliar`` to ``more``: whether a picture is unlike any that the model trained on.
    text, encoding, sheet
        As for :func:`cnnbook.files.tables.read_examples`.
    progress
        Show a progress bar, if stderr is a terminal.

    Returns
    -------
    predictions, notes
        The notes say how the files were read, and name what was blank, unfamiliar or left out.
    """
    if top < 1:
        raise InputError(f"--top must be 1 or more, not {top}.")
    keep = list(dict.fromkeys(listed(keep)))
    with on_disk(model_file, "model.keras") as model_path:
        card, load = open_model(model_path)
        task, sources = task_named(card.task), as_pictures(inputs)
        for source in sources:
            if isinstance(source, Path) and not source.exists():
                raise FileNotFoundError(f"There is no file or folder {source}")
        # The model is loaded last, so that a bad input is refused without the wait.
        if card.input_kind == "text":
            names, kept, notes = _find_texts(sources, card, text, keep, encoding, sheet)
            outputs = run_texts(load(), card, tokenized(names), progress)
        elif text:
            raise InputError(f"{model_path} reads pictures, so it has no use for --text.")
        else:
            pictures, kept, notes = _find_pictures(sources, card, keep, encoding, sheet)
            names = list(map(str, pictures))
            outputs = run_pictures(load(), card, pictures, progress)
            notes += filter(None, map(_note_picture, names, outputs))

    if unfamiliar and all(own.is_unfamiliar is None for own in outputs):
        notes.append("This model cannot flag unfamiliar inputs, so that column is empty.")
    top = min(top, len(card.class_names))
    ours = [f"{word}_{place}" for place in range(2, top + 1) for word in ("label", "confidence")]
    if unfamiliar:
        ours.append("unfamiliar")
    columns = ours + spare_names(keep, taken=ours)
    predictions = []
    for name, own, cells in zip(names, outputs, kept, strict=True):
        answer = task.decode(own, card)
        values = _runners_up(answer, top)
        if unfamiliar:
            values.append(own.is_unfamiliar)
        prediction = Prediction(name, answer.label, answer.confidence)
        prediction.more = dict(zip(columns, [*values, *cells], strict=True))
        predictions.append(prediction)
    return predictions, notes


def _runners_up(answer: Answer, top: int) -> list[Cell]:
    """Give the label and the confidence of each answer from the second to number ``top``."""
    if top == 1 or answer.confidence is None:
        blank: list[Cell] = ["", None]
        return blank * (top - 1)
    return [cell for pair in answer.ranked(top)[1:] for cell in pair]


def _note_picture(name: str, outputs: Outputs) -> str | None:
    if not outputs.arrays:
        return f"{name} is blank."
    if outputs.is_unfamiliar:
        return f"{name} is unfamiliar: it is unlike the training pictures."
    if outputs.has_other_rows:
        return f"{name} has another row of writing, which was not read."
    return None


def _find_texts(
    sources: list[File | Pixels],
    card: Card,
    text: Names,
    keep: list[str],
    encoding: str | None,
    sheet: str | None,
) -> tuple[list[str], list[list[str]], list[str]]:
    texts, kept, notes = [], [], []
    for source in sources:
        if isinstance(source, Pixels) or is_folder_or_zip(source):
            raise InputError(
                f"{source} is a folder, a zip or a picture. A model of text reads tables and "
                ".txt files."
            )
        found, rows, said, cells = read_texts(
            source, text=text, usual=card.text_column, encoding=encoding, sheet=sheet, keep=keep
        )
        texts += found
        kept += cells
        notes += said + note_long_texts(list(map(len, found)), rows)
        if empty := [row for row, cell in zip(rows, found, strict=True) if not cell]:
            notes.append(f"{source} has no text in {name_rows(empty)}.")
    return texts, kept, notes


def _find_pictures(
    sources: list[File | Pixels],
    card: Card,
    keep: list[str],
    encoding: str | None,
    sheet: str | None,
) -> tuple[list[File | Pixels], list[list[str]], list[str]]:
    pictures: list[File | Pixels] = []
    kept, notes = [], []
    for source in sources:
        found: Sequence[File | Pixels] = [source]
        cells: list[list[str]] | None = None
        said: list[str] = []
        if not isinstance(source, Pixels):
            if is_folder_or_zip(source):
                found, said = pictures_in(source, encoding)
            elif TABLES.search(str(source)):
                found, cells, said = table_pictures(source, card, keep, encoding, sheet)
        if cells is None and (keep or sheet):
            raise InputError(f"{source} is no table, so it has no use for a table's options.")
        pictures += found
        kept += cells or [[] for _ in found]
        notes += said
    for picture in pictures:
        read_header(picture)  # raises if it is no picture, or too large
    return pictures, kept, notes
