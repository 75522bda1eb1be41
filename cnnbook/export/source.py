"""What every format starts from: the model as one function, its description, and a test of it."""

from dataclasses import replace

import keras
import numpy as np
import tensorflow as tf

from cnnbook import datasets, saving, scoring, text
from cnnbook.errors import InputError
from cnnbook.saving.card import card_as_json
from cnnbook.tasks.inputs import Arrays, Batch, Runner

# Rounding in another runtime's float32 moves a probability by far less than this.
TOLERANCE = 2e-3
PREPARATION = {
    "picture": "Turn the picture upright, put it on white, convert it to sRGB, and squeeze it to "
    "the input's square with bicubic resampling, cutting nothing. Give float32 from 0 to 255.",
    "digit": "Give one digit as MNIST has it: white ink on black, fitted into 20x20 pixels, with "
    "its centre of mass in the middle of 28x28. Give float32 from 0 to 255.",
    "garment": "Give one piece of clothing as Fashion-MNIST has it: light on black, centred, and "
    "filling the height or the width of 28x28 pixels. Give float32 from 0 to 255.",
    "text": "Give cnnbook.text.encode_ngrams([cnnbook.text.tokenize(text)], vocabulary), with the "
    "vocabulary in cnnbook.json. Those two functions need no TensorFlow.",
}
OUTPUTS = (
    "The softmax of `logits` gives the probabilities of the class_names in cnnbook.json. If there "
    "is an output `unfamiliarity`, above 1 it means that the input is unlike the training data. "
    "If cnnbook.json has an `adjustment`, add it to the logits to choose the answer, but not for "
    "the probabilities. If it has `sensor_bits`, a 16-bit picture is white at 2 to that power."
)


class Source:
    """A Keras model with named inputs and outputs, and its answers to a few inputs."""

    def __init__(self, model: keras.Model, card: saving.Card) -> None:
        if card.input_kind == "text" and text.ngram_counts.HASHED not in (card.vocabulary or []):
            raise InputError(
                "This text model quotes its training texts, as those of format 1 do. "
                "Train it again to export it."
            )
        self.model = saving.with_unfamiliarity(model, card)
        self.card = replace(card, familiar=None, seen=None, outputs=saving.output_names(card))
        names = [each.name for each in model.inputs] if card.input_kind == "text" else ["pixels"]
        self.inputs = [
            tf.TensorSpec((None, *each.shape[1:]), each.dtype, name)
            for each, name in zip(model.inputs, names, strict=True)
        ]
        self._batches = _trial_batches(card, self.inputs[0].shape)
        found = [tf.nest.flatten(self.model(batch, training=False)) for batch in self._batches]
        first = found[0][0].numpy()
        self._has_softmax = scoring.probabilities(self.model, first) is first
        self._expected = [_comparable(self._named(outputs)) for outputs in found]

    def call(self, *inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        named = {spec.name: tensor for spec, tensor in zip(self.inputs, inputs, strict=True)}
        return self._named(tf.nest.flatten(self.model(named.get("pixels", named), training=False)))

    def notes(self) -> dict[str, str]:
        """The texts that a file carries, by name."""
        return {
            saving.CARD_ENTRY: card_as_json(self.card),
            "preparation.txt": f"{PREPARATION[self.card.input_kind]}\n{OUTPUTS}\n",
        }

    def difference(self, runner: Runner) -> float:
        """Find the most by which a runner's probabilities or unfamiliarity differ from Keras's."""
        pairs = zip(self._batches, self._expected, strict=True)
        gaps = [
            np.abs(_comparable(runner.run(batch)) - expected).max() for batch, expected in pairs
        ]
        return float(np.max(gaps))

    def check(self, runner: Runner) -> float:
        if not (difference := self.difference(runner)) <= TOLERANCE:
            raise InputError(
                f"The converted model's probabilities differ from Keras's by {difference:.2g}, "
                "so it was not saved."
            )
        return difference

    def _named(self, outputs: list[tf.Tensor]) -> dict[str, tf.Tensor]:
        """Name the model's outputs, with logits in place of any softmax."""
        first, *rest = outputs
        if self._has_softmax:
            first = tf.math.log(tf.maximum(first, 1e-30))
        return dict(zip(self.card.outputs, [first, *rest], strict=False))


def _comparable(outputs: Arrays) -> np.ndarray:
    others = [outputs[name] for name in sorted(outputs) if name != "logits"]
    return np.hstack([tf.nn.softmax(outputs["logits"]), *others])


def _trial_batches(card: saving.Card, shape: tf.TensorShape) -> list[Batch]:
    """Make two batches of different shapes, to catch a size that the conversion has fixed."""
    if card.input_kind == "text":
        generator = np.random.default_rng(0)
        batches: list[Batch] = []
        for lengths in ([30, 7, 1], [3, 2]):
            batch = text.encode_ngrams([["?"] * length for length in lengths], ["<pad>", "<unk>"])
            known = generator.integers(1, len(card.vocabulary or []), batch["ngrams"].shape)
            batches.append(batch | {"ngrams": (batch["ngrams"] * known).astype("int32")})
        return batches
    if card.input_kind == "picture":
        pixels = datasets.scenes(10, size=shape[1]).images
    else:
        _, test = datasets.mnist() if card.input_kind == "digit" else datasets.fashion_mnist()
        pixels = test.images[:100].reshape(-1, *shape[1:])
    return list(np.split(pixels.astype("float32"), [2]))
