"""Show what made a model give its answer: a heat map on a picture, or shading on a text's words."""

from contextlib import suppress

import keras
import numpy as np
import tensorflow as tf
from matplotlib import colormaps
from PIL import Image

from cnnbook import analysis, text
from cnnbook.files.pictures import read_picture
from cnnbook.saving import Card
from cnnbook.tasks.inputs import MAX_CHARACTERS, find_inputs, tokenized
from cnnbook.tasks.review import Finding
from cnnbook.text.tokens import TOKEN

SHOWN_WORDS = 90


def heat_maps(
    model: keras.Model, card: Card, mistakes: list[Finding], longest: int
) -> list[np.ndarray | None]:
    """Lay Grad-CAM for each guess over its picture, or over what was framed in it."""
    shape = model.inputs[0].shape[1:]
    given, shown = {}, {}
    for number, mistake in enumerate(mistakes):
        found = find_inputs(card, mistake.input, side=shape[0])
        if len(found.inputs) == 1 and mistake.guess in card.class_names:
            given[number] = shown[number] = found.inputs[0]
        if card.input_kind == "picture":
            whole = read_picture(mistake.input, longest=longest, sensor_bits=card.sensor_bits)
            shown[number] = whole.mean(axis=-1)
    batch = np.array(list(given.values()), "float32").reshape(-1, *shape)
    guesses = np.array([card.class_names.index(mistakes[n].guess) for n in given], int)
    # Grad-CAM keeps every layer's output, which for a photograph can be over 100 MB.
    size = 3 if shape[0] > 64 else 32
    heats: list[np.ndarray] = []
    with suppress(ValueError):  # A model of the user's own may have no feature maps.
        for start in range(0, len(batch), size):
            rows = slice(start, start + size)
            heats.extend(analysis.grad_cam(model, batch[rows], classes=guesses[rows]))
    laid = {n: _over(shown[n], heat) for n, heat in zip(given, heats, strict=False)}
    return [laid.get(number) for number in range(len(mistakes))]


def shaded_texts(model: keras.Model, card: Card, mistakes: list[Finding]) -> list[str]:
    """Give as HTML the most telling stretch of each text, with the words for each side shaded."""
    strings = [str(found.input)[:MAX_CHARACTERS] for found in mistakes]
    texts = tokenized(strings)
    inputs = text.encode_ngrams(texts, card.vocabulary or [])
    shaded = []
    for row, found in enumerate(mistakes):
        if not texts[row] or found.label not in card.class_names:
            shaded.append("")
            continue
        words = np.s_[row : row + 1, : len(texts[row])]
        one = {name: tf.constant(array[words[: array.ndim]]) for name, array in inputs.items()}
        guess, label = map(card.class_names.index, (found.guess, found.label))
        shaded.append(_shaded(strings[row], _word_scores(model, one, guess, label)))
    return shaded


def _over(grey: np.ndarray, heat: np.ndarray) -> np.ndarray:
    stretched = np.asarray(Image.fromarray(heat / (heat.max() or 1)).resize(grey.shape[::-1]))
    colours = 255 * colormaps["inferno"](stretched.clip(0, 1))[..., :3]
    return (0.55 * colours + 0.45 * grey[..., None]).astype("uint8")


def _word_scores(
    model: keras.Model, inputs: dict[str, tf.Tensor], guess: int, label: int
) -> np.ndarray:
    """Measure how much each word of one text speaks for the guess and against the label."""
    # Each n-gram's effect is its share times the gradient of the logits' difference.
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(inputs["shares"])
        logits = model(inputs, training=False)[0]
        lead = logits[guess] - logits[label]
    effects = (tape.gradient(lead, inputs["shares"]) * inputs["shares"]).numpy()[0]
    # An n-gram is stored at its last word, and its effect is shared among all its words.
    pair, triple, gapped = effects[:, 3] / 2, effects[:, 4] / 3, effects[:, 5] / 2
    scores = effects[:, :3].sum(axis=1) + pair + triple + gapped
    scores[:-1] += (pair + triple)[1:]
    scores[:-2] += (triple + gapped)[2:]
    return scores


def _shaded(string: str, scores: np.ndarray) -> str:
    tokens = list(TOKEN.finditer(string))
    count = min(SHOWN_WORDS, len(tokens), len(scores))
    start = int(np.convolve(abs(scores), np.ones(count), "valid").argmax())
    piece = string[tokens[start].start() : tokens[start + count - 1].end()]
    shades = scores[start : start + count].tolist()
    if start > 0:
        piece, shades = f"… {piece}", [0, *shades]
    if start + count < len(tokens):
        piece, shades = f"{piece} …", [*shades, 0]
    # Pale shades leave the words readable on a dark page too.
    return text.highlight(piece, shades, full=max(map(abs, shades)) / 0.6)
