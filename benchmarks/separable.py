"""Compare ordinary and depthwise separable convolutions on digits of mixed sizes, by their cost."""

from functools import partial

import keras
from keras import layers

from benchmarks import comparing
from benchmarks.record import record
from cnnbook import datasets
from cnnbook.models.small_networks import conv_norm_relu

FIRST_RATE = 0.03
# Each kind's kernel size, whether it is separable, and its three widths.
KINDS = {
    "separable 7×7": (7, True, (24, 48, 96)),
    "ordinary 7×7": (7, False, (6, 10, 18)),
    "ordinary 3×3": (3, False, (14, 22, 40)),
}


def network(width: int, size: int, separable: bool) -> keras.Model:
    image = keras.Input((28, 28, 1))
    x = conv_norm_relu(image, width, 4, stride=4)
    for _ in range(2):
        if separable:
            x = layers.DepthwiseConv2D(size, padding="same", use_bias=False)(x)
        x = conv_norm_relu(x, width, 1 if separable else size)
    return keras.Model(image, layers.Dense(10)(layers.GlobalAveragePooling2D()(x)))


def main() -> None:
    train, validation, _ = datasets.scaled_digits(sizes=(8, 11, 15, 20, 28), canvas=28)
    task = comparing.Task(train, validation, epochs=1)
    results = {}
    for name, (size, separable, widths) in KINDS.items():
        builds = {width: partial(network, width, size, separable) for width in widths}
        tried = comparing.tune_network(builds[widths[1]], task, FIRST_RATE)
        results[name] = {w: comparing.repeat(build, task, tried) for w, build in builds.items()}
    record("separable", "separable", results)


if __name__ == "__main__":
    main()
