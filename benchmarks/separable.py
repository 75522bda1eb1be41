"""Compare ordinary and depthwise separable convolutions on digits of mixed sizes, by their cost."""

from functools import partial

import keras
from keras import layers

from benchmarks import comparing
from benchmarks.record import record
from cnnbook import datasets
from cnnbook.models.small_networks import conv_norm_relu

FIRST_RATE = 0.03
# Each kind's kernel size, whether it is separable, and its widths.
Kinds = dict[str, tuple[int, bool, tuple[int, ...]]]
KINDS: Kinds = {
    "separable 7×7": (7, True, (12, 20, 32)),
    "separable 3×3": (3, True, (22, 32, 46)),
    "ordinary 3×3": (3, False, (9, 12, 17)),
    "ordinary 7×7": (7, False, (4, 5, 7)),
}
# The same cost as the middle widths above, behind a stem that leaves 7×7 positions.
ON_SMALL_MAPS: Kinds = {"separable 7×7": (7, True, (52,)), "ordinary 3×3": (3, False, (24,))}


def network(width: int, size: int, separable: bool, stride: int) -> keras.Model:
    image = keras.Input((28, 28, 1))
    x = conv_norm_relu(image, width, stride, stride)
    for _ in range(2):
        if separable:
            x = layers.DepthwiseConv2D(size, padding="same", use_bias=False)(x)
        x = conv_norm_relu(x, width, 1 if separable else size)
    return keras.Model(image, layers.Dense(10)(layers.GlobalAveragePooling2D()(x)))


def main() -> None:
    train, validation, _ = datasets.scaled_digits(sizes=(8, 11, 15, 20, 28), canvas=28)
    task = comparing.Task(train, validation, epochs=1)
    results: dict[str, dict] = {"stride 2": {}, "stride 4": {}}
    for stride, kinds in [(2, KINDS), (4, ON_SMALL_MAPS)]:
        for name, (size, separable, widths) in kinds.items():
            builds = {width: partial(network, width, size, separable, stride) for width in widths}
            middle = builds[widths[len(widths) // 2]]
            tried = comparing.tune_network(middle, task, FIRST_RATE)
            results[f"stride {stride}"][name] = {
                width: comparing.repeat(build, task, tried) for width, build in builds.items()
            }
    record("separable", "separable", results)


if __name__ == "__main__":
    main()
