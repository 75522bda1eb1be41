"""Train the last blocks of a pretrained network together with its new last layer.

The earlier blocks stay frozen, so each picture passes through them only once. Their feature maps
wait in a temporary file, which keeps memory level however many pictures there are.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import IO

import keras
import numpy as np
import tensorflow as tf

from cnnbook import pretrained, training
from cnnbook.files.folders import read_batches
from cnnbook.files.in_memory import Picture
from cnnbook.tasks.keras_models import traced

EPOCHS, BATCH_SIZE, LEARNING_RATE = 3, 16, 2e-4
FEWEST_STEPS = 40


class Tuner:
    """Fine-tunes ``model``, whose backbone has this ``name``, on some of the ``pictures``."""

    def __init__(
        self,
        model: keras.Model,
        name: str,
        read: Callable[[Picture], np.ndarray],
        pictures: Sequence[Picture],
        file: IO[bytes],
        progress: bool,
    ) -> None:
        cut = model.get_layer(pretrained.checkpoint(name).last_frozen).output
        self.model, self.file, self.progress = model, file, progress
        self.shape = cut.shape[1:]
        self.tuned_part = keras.Model(cut, model.outputs[0])
        self.features = traced(keras.Model(cut, model.layers[-1].input))
        frozen = traced(keras.Model(model.inputs[0], cut))
        for batch in read_batches(read, pictures, progress):
            file.write(frozen(np.stack(batch))[0].astype("float16").tobytes())

    def features_of(self, rows: np.ndarray) -> np.ndarray:
        """Give the features that the network now finds in these pictures."""
        batches = np.array_split(rows, len(rows) // BATCH_SIZE + 1)
        return np.concatenate([self.features(self._maps(batch))[0] for batch in batches])

    def train(self, rows: np.ndarray, labels: np.ndarray, seed: int) -> None:
        for layer in self.tuned_part.layers:
            # Small batches would spoil the averages that batch normalisation has stored.
            layer.trainable = not isinstance(layer, keras.layers.BatchNormalization)
        steps = max(training.count_steps(len(rows), EPOCHS, BATCH_SIZE), FEWEST_STEPS)
        random = np.random.default_rng(seed)
        epochs = [random.permutation(rows) for _ in range(steps * BATCH_SIZE // len(rows) + 1)]
        order = np.concatenate(epochs)[: steps * BATCH_SIZE].reshape(steps, BATCH_SIZE)

        def batches() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            return ((self._maps(batch), labels[batch]) for batch in order)

        signature = tf.TensorSpec((BATCH_SIZE, *self.shape)), tf.TensorSpec([BATCH_SIZE], "int32")
        training.train(
            self.tuned_part,
            tf.data.Dataset.from_generator(batches, output_signature=signature),
            steps_per_epoch=steps,
            learning_rate=LEARNING_RATE,
            progress=self.progress,
        )

    def _maps(self, rows: np.ndarray) -> np.ndarray:
        maps = np.empty((len(rows), *self.shape), "float16")
        for row, target in zip(rows.tolist(), maps, strict=True):
            self.file.seek(row * target.nbytes)
            target.flat = np.frombuffer(self.file.read(target.nbytes), "float16")
        return maps.astype("float32")
