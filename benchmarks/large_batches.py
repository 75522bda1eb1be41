"""Make the batch eight times as large, with and without a scaled rate and a warm-up."""

import keras
import numpy as np
from keras import layers

from benchmarks.record import record
from cnnbook import datasets

# The batch size, the peak rate, and the share of the updates that warm up.
SETTINGS = {
    "batch 64": (64, 0.04, 0.0),
    "batch 512, the same rate": (512, 0.04, 0.0),
    "batch 512, 8 × the rate": (512, 0.32, 0.0),
    "batch 512, 8 × the rate, warm-up": (512, 0.32, 0.3),
}
SEEDS = range(1, 8)
EPOCHS = 3


def run(size: int, rate: float, warmup: float, seed: int) -> float:
    """Give the validation accuracy of the network in the chapter on several devices."""
    train, validation, _ = datasets.fashion_mnist_splits()
    steps = EPOCHS * len(train.labels) // size
    warmup_steps = int(warmup * steps)
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warmup_steps, warmup_target=rate, warmup_steps=warmup_steps
    )
    keras.utils.set_random_seed(seed)
    model = keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            layers.Conv2D(8, 5, strides=2, activation="relu"),
            layers.Conv2D(16, 3, strides=2, activation="relu"),
            layers.Flatten(),
            layers.Dense(10),
        ]
    )
    model.compile(
        keras.optimizers.SGD(schedule, momentum=0.9),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        steps_per_execution=20,
    )
    model.fit(*train, batch_size=size, epochs=EPOCHS, verbose=0)
    return float(np.mean(np.argmax(model(validation.images), axis=1) == validation.labels))


def main() -> None:
    results = {name: [run(*setting, seed) for seed in SEEDS] for name, setting in SETTINGS.items()}
    record("large_batches", "large_batches", results)


if __name__ == "__main__":
    main()
