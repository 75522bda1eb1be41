"""Train a deep network from two initialisations, and with batch norm, at several rates."""

from functools import partial

import keras
from keras import layers

from benchmarks import comparing
from benchmarks.record import record
from cnnbook import datasets

RATES = (0.003, 0.01, 0.03, 0.1, 0.3)
SETTINGS = {
    "Glorot": ("glorot_uniform", False),
    "He": ("he_normal", False),
    "He + batch norm": ("he_normal", True),
}


def deep_network(initializer: str, norm: bool) -> keras.Model:
    x = image = keras.Input((28, 28, 1))
    for size, stride in [(4, 4)] + [(3, 1)] * 11:
        x = layers.Conv2D(16, size, stride, "same", kernel_initializer=initializer)(x)
        if norm:
            x = layers.BatchNormalization(momentum=0.9)(x)
        x = layers.ReLU()(x)
    return keras.Model(image, layers.Dense(10)(layers.Flatten()(x)))


def main() -> None:
    train, validation, _ = datasets.mnist_splits()
    parts = comparing.first(2000, train), comparing.first(1000, validation)
    task = comparing.Task(*parts, epochs=5, optimizer=comparing.sgd)
    results = {}
    for name, settings in SETTINGS.items():
        build = partial(deep_network, *settings)
        results[name] = {
            rate: [comparing.fit(build, task, rate, s)[1]["val_accuracy"] for s in comparing.SEEDS]
            for rate in RATES
        }
        print(name, results[name], flush=True)
    record("batch_norm", "batch_norm", results)


if __name__ == "__main__":
    main()
