"""Compare inception modules, naive ones and VGG's blocks, on digits of mixed sizes."""

from collections.abc import Callable
from functools import partial

import keras
from keras import KerasTensor, layers

from benchmarks import comparing
from benchmarks.record import record
from cnnbook import datasets
from cnnbook.models.small_networks import conv_norm_relu, even_inception

FIRST_RATE = 0.02
Module = Callable[[KerasTensor, int], KerasTensor]


def naive(x: KerasTensor, width: int) -> KerasTensor:
    branches = [conv_norm_relu(x, width // 4, size) for size in (1, 3, 5)]
    pooled = layers.MaxPooling2D(3, strides=1, padding="same")(x)
    return layers.Concatenate()([*branches, pooled])


def two_small_kernels(x: KerasTensor, width: int) -> KerasTensor:
    return conv_norm_relu(conv_norm_relu(x, width // 4, 3), width // 2, 3)


def network(module: Module, width: int) -> keras.Model:
    image = keras.Input((32, 32, 1))
    x = module(conv_norm_relu(image, 16, 3, stride=2), width)
    x = module(layers.MaxPooling2D(2)(x), 2 * width)
    return keras.Model(image, layers.Dense(10)(layers.GlobalMaxPooling2D()(x)))


def main() -> None:
    train, validation, _ = datasets.scaled_digits(train_size=20_000)
    task = comparing.Task(train, validation, epochs=2)
    modules = {"inception": even_inception, "naive": naive, "VGG": two_small_kernels}
    results = {}
    for name, module in modules.items():
        builds = [partial(network, module, width) for width in (16, 32, 48)]
        tried = comparing.tune_network(builds[1], task, FIRST_RATE)
        results[name] = [comparing.repeat(build, task, tried) for build in builds]
    record("inception", "inception", results)


if __name__ == "__main__":
    main()
