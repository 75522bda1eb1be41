"""Train shallow and deep networks on Fashion-MNIST, with and without skip connections."""

from functools import partial

import keras
from keras import layers

from benchmarks import comparing
from benchmarks.record import record
from cnnbook import datasets
from cnnbook.models.small_networks import conv_norm, conv_norm_relu

FIRST_RATE = 0.2


def narrow_network(depth: int, *, skips: bool) -> keras.Model:
    """Build the chapter's network, whose body has ``depth`` convolutions."""
    image = keras.Input((28, 28, 1))
    x = conv_norm_relu(image, 12, 4, stride=4)
    for _ in range(depth // 2):
        y = conv_norm(conv_norm_relu(x, 12, 3), 12, 3)
        x = layers.ReLU()(layers.Add()([x, y]) if skips else y)
    return keras.Model(image, layers.Dense(10)(layers.GlobalAveragePooling2D()(x)))


def main() -> None:
    train, validation, _ = datasets.fashion_mnist_splits()
    task = comparing.Task(comparing.first(16_000, train), validation, 6, optimizer=comparing.sgd)
    results: dict[str, dict] = {"plain": {}, "residual": {}}
    for kind, rows in results.items():
        for depth in (4, 32):
            build = partial(narrow_network, depth, skips=kind == "residual")
            tried = comparing.tune_network(build, task._replace(epochs=2), FIRST_RATE)
            rows[f"{depth} layers"] = comparing.repeat(build, task, tried)
    record("resnet", "resnet", results)


if __name__ == "__main__":
    main()
