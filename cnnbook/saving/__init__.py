"""The saved-model format: an ordinary ``.keras`` archive with one more entry, ``cnnbook.json``.

The card in that entry says how to prepare an input, so the model needs nothing from outside.
"""

from __future__ import annotations

import os
import re
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, TYPE_CHECKING

from cnnbook import runtime
from cnnbook.errors import InputError
from cnnbook.files.atomic import drafting, replacing
from cnnbook.saving.card import Card, card_as_json, card_from_json, damaged

# Keras and NumPy are imported late, so that --help and the refusal of a bad path need no wait.
if TYPE_CHECKING:
    import keras

CARD_ENTRY = "cnnbook.json"
MAX_BYTES = 2_000_000_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError)


def check_destination(
    path: Path, *, force: bool = False, endings: tuple[str, ...] = (".keras",)
) -> None:
    """Raise the error that :func:`save` would, so that no training is wasted on a bad path."""
    if path.suffix not in endings:
        raise InputError(f"Cannot save to {path}: the name must end in {' or '.join(endings)}")
    if path.is_dir():
        raise IsADirectoryError(f"Cannot save to {path}: it is a folder")
    if path.exists() and not force:
        raise FileExistsError(f"{path} exists. Choose another name, or replace it with --force")
    try:
        with drafting(path) as draft:
            draft.touch()
    except OSError as error:
        raise OSError(f"Cannot save in {path.parent}: {error.strerror}") from error


def save(
    model: keras.Model, card: Card, path: Path | str | IO[bytes], *, force: bool = False
) -> None:
    """Write a model and its card as one file, which appears whole or not at all.

    An existing file is replaced only if ``force`` is true. ``path`` can also be a file object.
    """
    if not isinstance(path, str | os.PathLike):
        with tempfile.TemporaryDirectory() as folder:
            draft = Path(folder, "model.keras")
            save(model, card, draft)
            path.write(draft.read_bytes())
        return
    path = Path(path)
    _check_fit(model, card, path)
    check_destination(path, force=force)
    with replacing(path) as draft:
        model.save(draft)
        with zipfile.ZipFile(draft, "a") as archive:
            archive.writestr(CARD_ENTRY, card_as_json(card))


def kind_of_file(path: Path | str) -> str:
    """Tell a model's file by its first bytes, as ``"ONNX"``, ``"LiteRT"`` or else ``"Keras"``."""
    if not Path(path).is_file():
        raise FileNotFoundError(f"There is no model file {path}")
    with Path(path).open("rb") as file:
        start = file.read(8)
    if start.startswith(b"\x08"):  # the first field of an ONNX model
        return "ONNX"
    return "LiteRT" if start.endswith(b"TFL3") else "Keras"


def read_card(path: Path | str) -> Card:
    """Check a ``.keras`` or ``.tflite`` file and read its card, without importing Keras."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to over the limit of {MAX_BYTES // 10**9} GB.")
            card = card_from_json(archive.read(CARD_ENTRY), path)
            if entry := archive.testzip():
                raise InputError(f"{path} is damaged: its {entry} fails its checksum.")
    except _DAMAGE as error:
        raise damaged(path) from error
    return card


def read_keras_card(path: Path | str) -> Card:
    """Do as :func:`read_card` does, for a step that needs the Keras model itself."""
    kind = kind_of_file(path)
    if kind != "Keras":
        raise InputError(
            f"{path} is an export for {kind}, which only predict runs. Give the .keras file that "
            "it was made from."
        )
    return read_card(path)


def load(path: Path | str | IO[bytes]) -> tuple[keras.Model, Card]:
    """Read what :func:`save` wrote, from a path or a file object, in Keras's safe mode."""
    from cnnbook.files.in_memory import on_disk

    with on_disk(path, "model.keras") as file:
        card = read_keras_card(file)
        return load_model(file, card), card


def load_model(path: Path | str, card: Card | None = None) -> keras.Model:
    """Read the model from any ``.keras`` file, and check it against its card if it has one."""
    runtime.start_tensorflow()
    import keras

    import cnnbook.saving.format_1  # noqa: F401  (registers its layers, and those of cnnbook.models)
    from cnnbook.saving import newer_keras

    if not Path(path).is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with newer_keras.readable(Path(path).absolute()) as file:
            model = keras.saving.load_model(file, compile=False, safe_mode=True)
    except (*_DAMAGE, AttributeError, OSError, TypeError, ValueError) as error:
        raise _loading_error(path, error) from error
    if card is not None:
        _check_fit(model, card, path)
    return model


def output_names(card: Card) -> tuple[str, ...]:
    """Name the outputs of the model that :func:`with_unfamiliarity` gives."""
    return (*card.outputs, "unfamiliarity") if card.familiar else card.outputs


def with_unfamiliarity(model: keras.Model, card: Card) -> keras.Model:
    """Give a model a second output, which is above 1 for a picture unlike any that it trained on.

    It is shaped (batch, 1). If the card has no ``familiar``, the model itself is returned.
    """
    import numpy as np
    from keras import Model, layers, ops

    if card.familiar is None:
        return model
    directions = np.array(card.familiar["directions"])
    body = without_last_layer(model)
    features = body.outputs[0]
    along = layers.Dense(directions.shape[1], use_bias=False, name="familiar_directions")
    whole = ops.sum(ops.square(features), axis=1, keepdims=True) + 1e-12
    missed = whole - ops.sum(ops.square(along(features)), axis=1, keepdims=True)
    allowed = ops.minimum(whole * card.familiar["share"], card.familiar["amount"])
    score = layers.Identity(name="unfamiliarity")(missed / allowed)
    along.set_weights([directions])
    return Model(body.inputs[0], [model.layers[-1](features), score], name=model.name)


def without_last_layer(model: keras.Model) -> keras.Model:
    """Make a model of a classifier's own layers, which gives the features that the last reads."""
    import keras

    if not isinstance(model, keras.Sequential):
        return keras.Model(model.inputs[0], model.layers[-1].input)
    # The layers of a Sequential model may remember the tensors of an earlier build.
    features = pixels = keras.Input(model.inputs[0].shape[1:], name="pixels")
    for layer in model.layers[:-1]:
        features = layer(features)
    return keras.Model(pixels, features)


def _loading_error(path: Path | str, error: Exception) -> Exception:
    if isinstance(error, OSError) and error.errno:
        # The system refused something, so the file may well be sound.
        return OSError(
            f"Cannot load {path}: {error.strerror}. Loading may write to the temporary folder, "
            "which TMPDIR can move."
        )
    if custom := re.search(r"Could not locate \w+ '(\w+)'|`(Lambda)`", str(error)):
        return InputError(f"{path} uses {custom[1] or custom[2]}, whose code is not part of Keras.")
    cause = str(error).strip().partition("\n")[0][:300]
    return InputError(f"{path} is not a model that Keras saved as .keras: {cause}")


def _check_fit(model: keras.Model, card: Card, path: Path | str) -> None:
    names, outputs = len(card.class_names), model.outputs[0].shape[-1]
    if names != outputs:
        raise InputError(f"{path}: there are {names} class names for {outputs} outputs.")
