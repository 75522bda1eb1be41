"""Train a vision transformer and its convolutional twin on more and more of Fashion-MNIST."""

import keras
import numpy as np
from keras import layers

from benchmarks import comparing
from benchmarks.record import record
from cnnbook import datasets, models
from cnnbook.models.small_networks import SHAPE, mlp

FIRST_RATES = {"ViT": 0.002, "twin": 0.005}
COUNTS = (250, 1000, 4000)
SHOWN = 32_000


def twin() -> keras.Model:
    """Build the small ViT with a depthwise convolution in place of each attention layer."""
    image = keras.Input(SHAPE)
    x = layers.Conv2D(48, 4, strides=4)(image)
    for _ in range(3):
        x = x + layers.DepthwiseConv2D(3, padding="same")(layers.LayerNormalization()(x))
        x = x + mlp(x)
    x = layers.LayerNormalization()(layers.GlobalAveragePooling2D()(x))
    return keras.Model(image, layers.Dense(10)(x), name="twin")


NETWORKS: dict[str, comparing.Build] = {"ViT": models.small_vit, "twin": twin}


def main() -> None:
    train, validation, _ = datasets.fashion_mnist_splits()
    tasks = {}
    for count in COUNTS:
        rows = np.arange(SHOWN) % count  # fewer pictures are shown more often
        tasks[count] = comparing.Task((train.images[rows], train.labels[rows]), validation, 1)
    results: dict[str, dict] = {name: {} for name in NETWORKS}
    for name, build in NETWORKS.items():
        for count, task in tasks.items():
            tried = comparing.tune_network(build, task, FIRST_RATES[name])
            results[name][count] = comparing.repeat(build, task, tried)
    record("attention", "attention", results)


if __name__ == "__main__":
    main()
