"""Train a small ConvNeXt and a small vision transformer of equal cost on more and more digits."""

import argparse
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import layers

from benchmarks.record import record
from cnnbook import datasets
from cnnbook.optimizers import FusedAdam, warmup_cosine

WIDTH = 24
STEPS = 400
BATCH_SIZE = 64
# Each run's number of training digits, and whether their patches are shuffled.
RUNS = {
    "250": (250, False),
    "2500": (2500, False),
    "25000": (25000, False),
    "250 shuffled": (250, True),
}


class AddPositions(layers.Layer):
    def build(self, shape: tuple[int, ...]) -> None:
        self.positions = self.add_weight(shape[1:], "random_normal")

    def call(self, tokens: keras.KerasTensor) -> keras.KerasTensor:
        return tokens + self.positions


def mlp(x: keras.KerasTensor) -> keras.KerasTensor:
    return layers.Dense(WIDTH)(layers.Dense(4 * WIDTH, "gelu")(layers.LayerNormalization()(x)))


def convnext(x: keras.KerasTensor) -> keras.KerasTensor:
    for _ in range(4):
        x = x + mlp(layers.DepthwiseConv2D(3, padding="same")(x))
    return layers.GlobalAveragePooling2D()(x)


def vit(x: keras.KerasTensor) -> keras.KerasTensor:
    x = AddPositions()(layers.Reshape((49, WIDTH))(x))
    for _ in range(2):
        y = layers.LayerNormalization()(x)
        x = x + layers.MultiHeadAttention(2, WIDTH // 2)(y, y)
        x = x + mlp(x)
    return layers.GlobalAveragePooling1D()(x)


def trained(body: Callable, images: np.ndarray, labels: np.ndarray) -> keras.Model:
    """Build one of the chapter's two networks, and train it for the same steps on any digits."""
    image = keras.Input((28, 28, 1))
    features = layers.LayerNormalization()(body(layers.Conv2D(WIDTH, 4, 4)(image)))
    model = keras.Model(image, layers.Dense(10)(features))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(FusedAdam(warmup_cosine(0.01, STEPS)), loss, metrics=["accuracy"])
    rows = np.arange(STEPS * BATCH_SIZE) % len(labels)
    model.fit(images[rows], labels[rows], BATCH_SIZE, verbose=0)
    return model


def shuffle_patches(images: np.ndarray) -> np.ndarray:
    """Move the 4×4 patches of every image in the same random way."""
    patches = images.reshape(-1, 7, 4, 7, 4).swapaxes(2, 3).reshape(-1, 49, 4, 4)
    moved = patches[:, np.random.default_rng(0).permutation(49)]
    return moved.reshape(-1, 7, 7, 4, 4).swapaxes(2, 3).reshape(images.shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2, help="run seeds 1 to SEEDS")
    seeds = parser.parse_args().seeds
    train, validation, _ = datasets.mnist_splits()
    results: dict[str, Any] = {"convnext": {}, "vit": {}}
    for seed in range(1, seeds + 1):
        for name, (count, shuffled) in RUNS.items():
            seen, unseen = train.images[:count], validation.images
            if shuffled:
                seen, unseen = shuffle_patches(seen), shuffle_patches(unseen)
            for body in (convnext, vit):
                keras.utils.set_random_seed(seed)
                model = trained(body, seen, train.labels[:count])
                row = results[body.__name__]
                row["parameters"] = model.count_params()
                _, accuracy = model.evaluate(unseen, validation.labels, 250, verbose=0)
                row.setdefault(name, []).append(accuracy)
                print(body.__name__, name, row[name], flush=True)
        record("attention", f"attention --seeds {seed}", results)


if __name__ == "__main__":
    main()
