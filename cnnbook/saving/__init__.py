"""The saved-model format: an ordinary ``.keras`` archive with one more entry, ``cnnbook.json``.

The model scales its own input, so it needs nothing from outside the file.
"""

from __future__ import annotations

import json
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from cnnbook import runtime
from cnnbook.errors import InputError
from cnnbook.files.atomic import drafting, replacing

# Keras and NumPy are imported late, so that --help and the refusal of a bad path need no wait.
if TYPE_CHECKING:
    import keras

FORMAT_VERSION = 2
INPUT_KINDS = ("digit", "garment", "picture", "text")
CARD_ENTRY = "cnnbook.json"
MAX_BYTES = 2_000_000_000
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),  # in the archive
    *(json.JSONDecodeError, UnicodeError, AttributeError, KeyError, TypeError),  # in the card
)


@dataclass(frozen=True)
class Card:
    """What it takes to use a model, beyond its layers and weights.

    Attributes
    ----------
    input_kind
        ``"digit"``: pixels from 0 to 255, white ink on black, shaped (28, 28, 1).
        ``"garment"``: the same, of a piece of clothing that fills the height or the width.
        ``"picture"``: RGB pixels from 0 to 255, squeezed to the square that the model takes.
        ``"text"``: what :func:`cnnbook.text.encode_ngrams` gives.
    class_names
        One for each output, in order.
    vocabulary
        For a model of text, the n-gram that each id stands for, or its hash (see
        :func:`cnnbook.text.hash_vocabulary`).
    text_column
        For a model of text, the header of the column that it was trained on, or a list of several.
    familiar
        For a model of pictures, the ``directions`` near which the features of its training pictures
        lie, and the largest ``share`` and ``amount`` of another's squared length that they may
        miss. See :func:`with_unfamiliarity`.
    """

    input_kind: str
    class_names: list[str]
    vocabulary: list[str] | None = None
    text_column: str | list[str] | None = None
    familiar: dict[str, Any] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.input_kind not in INPUT_KINDS:
            kinds = ", ".join(INPUT_KINDS)
            raise InputError(f"input_kind must be one of {kinds}, not {self.input_kind!r}.")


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
            save(model, card, draft := Path(folder, "model.keras"))
            path.write(draft.read_bytes())
        return
    path = Path(path)
    _check_fit(model, card, path)
    check_destination(path, force=force)
    with replacing(path) as draft:
        model.save(draft)
        with zipfile.ZipFile(draft, "a") as archive:
            archive.writestr(CARD_ENTRY, card_as_json(card))


def card_as_json(card: Card) -> str:
    # json.dumps writes ASCII, so the locale of the writer and the reader cannot matter.
    return json.dumps({"format_version": FORMAT_VERSION, **vars(card)})


def card_from_json(text: str | bytes, path: Path | str) -> Card:
    with _refusing_damage(path):
        fields = dict(json.loads(text).items())
        version = fields.pop("format_version")
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}. Upgrade cnnbook to read it.")
        card = Card(**fields)
        if isinstance(card.class_names, str) or len(card.class_names) < 1:
            raise TypeError("A card needs a list of class names.")
    return card


def read_card(path: Path | str) -> Card:
    """Check a file that :func:`save` wrote and read its card, without importing Keras."""
    if not Path(path).is_file():
        raise FileNotFoundError(f"There is no model file {path}")
    with _refusing_damage(path), zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path} unpacks to over the limit of {MAX_BYTES // 10**9} GB.")
        card = card_from_json(archive.read(CARD_ENTRY), path)
        if damaged := archive.testzip():
            raise InputError(f"{path} is damaged: its {damaged} fails its checksum.")
    return card


@contextmanager
def _refusing_damage(path: Path | str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{path} is not a model that cnnbook saved, or is damaged.") from error


def load(path: Path | str | IO[bytes]) -> tuple[keras.Model, Card]:
    """Read what :func:`save` wrote, from a path or a file object, in Keras's safe mode."""
    from cnnbook.files.in_memory import on_disk

    with on_disk(path, "model.keras") as file:
        card = read_card(file)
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
    except (*_DAMAGE, ValueError, OSError) as error:
        if custom := re.search(r"Could not locate \w+ '(\w+)'|`(Lambda)`", str(error)):
            name = custom[1] or custom[2]
            raise InputError(f"{path} uses {name}, whose code is not part of Keras.") from error
        cause = str(error).strip().partition("\n")[0][:300]
        raise InputError(f"{path} is not a model that Keras saved as .keras: {cause}") from error
    if card is not None:
        _check_fit(model, card, path)
    return model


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


def _check_fit(model: keras.Model, card: Card, path: Path | str) -> None:
    if (names := len(card.class_names)) != (outputs := model.outputs[0].shape[-1]):
        raise InputError(f"{path}: there are {names} class names for {outputs} outputs.")
