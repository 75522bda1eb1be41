"""Train shallow and deep networks on Fashion-MNIST, with and without skip connections."""

import argparse
from typing import Any

import keras
from keras import layers

from benchmarks.record import record
from cnnbook import datasets
from cnnbook.optimizers import warmup_cosine

PICTURES = 8000
EPOCHS = 2
BATCH_SIZE = 64
# Each run's depth, whether it has skips, and its highest learning rate.
RUNS = {
    "plain, 8 layers": (8, False, 0.1),
    "plain, 32 layers": (32, False, 0.1),
    "plain, 32 layers, lower rate": (32, False, 0.02),
    "residual, 8 layers": (8, True, 0.1),
    "residual, 32 layers": (32, True, 0.1),
}


def conv_norm(x: keras.KerasTensor, size: int = 3, stride: int = 1) -> keras.KerasTensor:
    x = layers.Conv2D(16, size, stride, "same", use_bias=False, kernel_initializer="he_normal")(x)
    return layers.BatchNormalization(momentum=0.9)(x)


def small_network(depth: int, *, skips: bool) -> keras.Model:
    """Build the chapter's network, whose body has ``depth`` convolutions."""
    image = keras.Input((28, 28, 1))
    x = layers.ReLU()(conv_norm(image, 4, 4))
    for _ in range(depth // 2):
        y = conv_norm(layers.ReLU()(conv_norm(x)))
        x = layers.ReLU()(layers.Add()([x, y]) if skips else y)
    return keras.Model(image, layers.Dense(10)(layers.GlobalAveragePooling2D()(x)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="run seeds 1 to SEEDS")
    seeds = parser.parse_args().seeds
    train, validation, _ = datasets.fashion_mnist_splits()
    images, labels = train.images[:PICTURES], train.labels[:PICTURES]
    results: dict[str, Any] = {}
    for seed in range(1, seeds + 1):
        for name, (depth, skips, rate) in RUNS.items():
            keras.utils.set_random_seed(seed)
            model = small_network(depth, skips=skips)
            schedule = warmup_cosine(rate, EPOCHS * PICTURES // BATCH_SIZE)
            model.compile(
                keras.optimizers.SGD(schedule, momentum=0.9),
                keras.losses.SparseCategoricalCrossentropy(from_logits=True),
                metrics=["accuracy"],
            )
            model.fit(images, labels, BATCH_SIZE, EPOCHS, verbose=0)
            row = results.setdefault(name, {"train": [], "validation": []})
            row["train"].append(model.evaluate(images, labels, 500, verbose=0)[1])
            row["validation"].append(model.evaluate(*validation, 500, verbose=0)[1])
            row["parameters"] = model.count_params()
            print(name, row, flush=True)
        record("resnet", f"resnet --seeds {seed}", results)


if __name__ == "__main__":
    main()
