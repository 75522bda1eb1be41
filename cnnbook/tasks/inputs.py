"""Prepare pictures or texts as a model's card says, and run the model on them.

This is the same for every task and every runtime, and imports none of them.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from cnnbook.errors import InputError
from cnnbook.files.folders import read_batches
from cnnbook.files.in_memory import Picture
from cnnbook.files.notes import name_places
from cnnbook.files.pictures import read_picture, read_square
from cnnbook.saving import Card

Tokenized = Sequence[Sequence[str]]
Batch = np.ndarray | dict[str, np.ndarray]
Arrays = dict[str, np.ndarray]

MAX_CHARACTERS, CHUNK_TOKENS = 20_000, 500_000


class Runner(NamedTuple):
    """A model in any runtime. ``shape`` is that of one picture, and ``run`` names its outputs."""

    shape: tuple[int, ...]
    run: Callable[[Batch], Arrays]


class Found(NamedTuple):
    """What a model is given of one picture: itself, nothing if it is blank, or each of its digits.

    ``pattern`` has ``{}`` for each of the ``inputs``, and ``?`` for ink that was not read.
    """

    inputs: list[np.ndarray]
    pattern: str = "{}"
    has_other_rows: bool = False


class Outputs(NamedTuple):
    """A model's outputs by name, for one picture or text. They have a row for each thing found."""

    arrays: Arrays
    pattern: str = "{}"
    has_other_rows: bool = False

    @property
    def is_unfamiliar(self) -> bool | None:
        """Whether it is unlike the training pictures, or None if the model cannot tell."""
        scores = self.arrays.get("unfamiliarity")
        return None if scores is None else bool((scores > 1).any())


def find_inputs(card: Card, picture: Picture, *, side: int) -> Found:
    """Read a picture as a model takes it."""
    if card.input_kind == "picture":
        return Found([read_square(picture, side, sensor_bits=card.sensor_bits)])
    from cnnbook.files import framing  # Photographs need no OpenCV.

    if card.input_kind == "digit":
        return Found(*framing.frame_row(read_picture(picture)))
    garment = framing.frame_garment(read_picture(picture))
    return Found([] if garment is None else [garment])


def run_pictures(
    runner: Runner, card: Card, pictures: Sequence[Picture], progress: bool = False
) -> list[Outputs]:
    read = partial(find_inputs, card, side=runner.shape[0])
    batches = read_batches(read, pictures, progress)
    return [outputs for batch in batches for outputs in run_found(runner, batch)]


def run_found(runner: Runner, batch: Sequence[Found]) -> list[Outputs]:
    """Run a model on all that was found in some pictures, and give each picture its share."""
    inputs = [each for found in batch for each in found.inputs]
    arrays = _run(runner, np.array(inputs, "float32").reshape(-1, *runner.shape)) if inputs else {}
    results, start = [], 0
    for found in batch:
        rows = slice(start, start + len(found.inputs))
        own = {name: array[rows] for name, array in arrays.items()}
        results.append(Outputs(own if found.inputs else {}, found.pattern, found.has_other_rows))
        start = rows.stop
    return results


def run_texts(
    runner: Runner, card: Card, texts: Tokenized, progress: bool = False
) -> list[Outputs]:
    full, classes = list(filter(None, texts)), len(card.class_names)
    logits = iter(text_logits(runner, card.vocabulary or [], full, classes, progress=progress))
    return [Outputs({"logits": next(logits)[np.newaxis]} if tokens else {}) for tokens in texts]


def tokenized(strings: Sequence[str]) -> Tokenized:
    """Cut texts into tokens, as far as a model reads them."""
    from cnnbook.text import tokenize

    return [tokenize(each[:MAX_CHARACTERS]) for each in strings]


def picture_identity(pixels: np.ndarray) -> bytes:
    """Give what is equal for pictures that are the same."""
    return hashlib.sha256(pixels.tobytes()).digest()


def text_identity(tokens: Sequence[str]) -> bytes:
    """Give what is left of a text without its case, spaces and punctuation, if anything is."""
    words = "".join(token for token in tokens if token[:1].isalnum()).replace("'", "")
    return (words or "".join(tokens)).encode(errors="surrogatepass")


def note_long_texts(lengths: Sequence[int], places: Sequence[object]) -> list[str]:
    """Name the rows whose texts are too long to be read to the end."""
    long = [place for place, length in zip(places, lengths, strict=True) if length > MAX_CHARACTERS]
    if not long:
        return []
    return [f"Read only the first {MAX_CHARACTERS:,} characters: {name_places(long)}."]


def text_logits(
    runner: Runner,
    vocabulary: Sequence[str],
    texts: Tokenized,
    classes: int,
    own_labels: np.ndarray | None = None,
    progress: bool = False,
) -> np.ndarray:
    """Run a model over texts of any lengths, giving an array shaped (texts, classes)."""
    logits = np.zeros((len(texts), classes), "float32")
    for rows, inputs in encoded_chunks(texts, vocabulary, own_labels, progress):
        size = max(600_000 // text_cost(inputs["ngrams"].shape[1], classes), 1)
        for start in range(0, len(rows), size):
            batch = {name: array[start : start + size] for name, array in inputs.items()}
            logits[rows[start : start + size]] = _run(runner, batch)["logits"]
    return logits


def text_cost(words: int, classes: int) -> int:
    # For each word, the convolution takes about as long as the votes for twenty classes.
    return words * (classes + 20)


def encoded_chunks(
    texts: Tokenized, vocabulary: Sequence[str], own_labels: np.ndarray | None, progress: bool
) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
    """Encode texts of like length together, so that one long text does not pad all the others."""
    from cnnbook.text import encode_ngrams

    waiting = np.argsort([-len(tokens) for tokens in texts], kind="stable")
    disable = None if progress else True
    with tqdm(total=len(texts), unit="text", leave=False, disable=disable, delay=1) as bar:
        while len(waiting):
            count = max(CHUNK_TOKENS // max(len(texts[int(waiting[0])]), 1), 1)
            rows, waiting = waiting[:count], waiting[count:]
            own = None if own_labels is None else own_labels[rows]
            chunk = [texts[row] for row in rows.tolist()]
            yield rows, encode_ngrams(chunk, vocabulary, own_labels=own)
            bar.update(len(rows))


def _run(runner: Runner, batch: Batch) -> Arrays:
    arrays = runner.run(batch)
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError("The model's outputs are NaN or infinite, so its weights are damaged.")
    return arrays
