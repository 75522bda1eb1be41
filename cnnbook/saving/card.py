"""The card of a saved model, and its form as JSON."""

import json
from dataclasses import dataclass, field
from typing import TypedDict

from cnnbook.errors import InputError
from cnnbook.files.table_scale import TableScale
from cnnbook.saving.migrations import FORMAT_VERSION, migrate

INPUT_KINDS = ("digit", "garment", "picture", "text")


class Familiar(TypedDict):
    directions: list[list[float]]
    share: float
    amount: float


class Seen(TypedDict):
    modulus: int
    fingerprints: list[int]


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
        One for each logit, in order.
    vocabulary
        For a model of text, the n-gram that each id stands for, or its hash (see
        :func:`cnnbook.text.hash_vocabulary`).
    text_column
        For a model of text, the header of the column that it was trained on, or a list of several.
    familiar
        For a model of pictures, the ``directions`` near which the features of its training pictures
        lie, and the largest ``share`` and ``amount`` of another's squared length that they may
        miss. See :func:`with_unfamiliarity`.
    task, outputs
        What the model does, and the names of its outputs in order.
    sensor_bits
        For a model that was trained on 16-bit pictures, how many of their bits are in use.
    table_scale
        The values that are black and white in a table of pixels, and whether its colours come one
        whole plane at a time.
    adjustment
        For a model that was trained with ``balance``, a number per class. The answer is the class
        whose logit plus this is largest. The probabilities are still those of the plain logits.
    seen
        Short hashes of the training examples, by which ``evaluate`` counts those that it meets.
    """

    input_kind: str
    class_names: list[str]
    vocabulary: list[str] | None = None
    text_column: str | list[str] | None = None
    familiar: Familiar | None = field(default=None, repr=False)
    task: str = "classification"
    outputs: tuple[str, ...] = ("logits",)
    sensor_bits: int | None = None
    table_scale: TableScale | None = None
    adjustment: list[float] | None = None
    seen: Seen | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.input_kind not in INPUT_KINDS:
            kinds = ", ".join(INPUT_KINDS)
            raise InputError(f"input_kind must be one of {kinds}, not {self.input_kind!r}.")


def card_as_json(card: Card) -> str:
    fields = {"format_version": FORMAT_VERSION, **vars(card)}
    if card.table_scale:
        fields["table_scale"] = card.table_scale._asdict()
    # json.dumps writes ASCII, so the locale of the writer and the reader cannot matter.
    return json.dumps(fields)


def card_from_json(text: str | bytes, path: object) -> Card:
    """Read a card of any format. ``path`` is that of its model, for the errors."""
    try:
        fields = migrate(json.loads(text), path)
        fields["outputs"] = tuple(fields["outputs"])
        if fields["table_scale"]:
            fields["table_scale"] = TableScale(**fields["table_scale"])
        card = Card(**fields)
    except (json.JSONDecodeError, UnicodeError, AttributeError, KeyError, TypeError) as error:
        raise damaged(path) from error
    if not (isinstance(card.class_names, list) and card.class_names):
        raise damaged(path)
    return card


def damaged(path: object) -> InputError:
    return InputError(f"{path} is not a model that cnnbook saved, or is damaged.")
