"""A two-module inception network for small grey images, and a plain network of the same cost."""

from collections.abc import Callable
from typing import Literal

import keras
from keras import KerasTensor, layers

from cnnbook.models.inception import Widths, conv, inception_module

Stage = Callable[[KerasTensor], KerasTensor]
Pooling = Literal["max", "average"]

EARLY_WIDTHS = Widths(8, 12, 16, 6, 8, 8)
LATE_WIDTHS = Widths(32, 16, 32, 16, 32, 32)
GLOBAL_POOLING = {"max": layers.GlobalMaxPooling2D, "average": layers.GlobalAveragePooling2D}


def small_inception(*, size: int = 32, pooling: Pooling = "max") -> keras.Model:
    """Build a network of two inception modules. It maps grey images to 10 logits.

    Parameters
    ----------
    size
        Height and width of one image.
    pooling
        The kind of global pooling before the last layer.

    Examples
    --------
    >>> small_inception(size=28, pooling="average").count_params()
    26644
    """
    return two_stages(
        lambda x: inception_module(x, EARLY_WIDTHS, name="early"),
        lambda x: inception_module(x, LATE_WIDTHS, name="late"),
        size=size,
        pooling=pooling,
        name="inception",
    )


def small_plain(*, size: int = 32, pooling: Pooling = "max") -> keras.Model:
    """Build the twin of :func:`small_inception` with two 3×3 convolutions for each module.

    It takes the same arguments, has the same depth and sees as far. If ``size`` is a multiple of
    4, its multiply-adds are within 1% of its twin's.
    """
    return two_stages(
        lambda x: conv(conv(x, 12, 3, "early_a"), 16, 3, "early_b"),
        lambda x: conv(conv(x, 30, 3, "late_a"), 63, 3, "late_b"),
        size=size,
        pooling=pooling,
        name="plain",
    )


def two_stages(early: Stage, late: Stage, *, size: int, pooling: Pooling, name: str) -> keras.Model:
    """Build what the networks share, around stages at a half and a quarter of the image's size."""
    if pooling not in GLOBAL_POOLING:
        raise ValueError(f"pooling must be one of {list(GLOBAL_POOLING)}, not {pooling!r}.")
    image = keras.Input((size, size, 1), name="image")
    x = conv(image, 16, 5, "stem", strides=2)
    x = late(layers.MaxPooling2D(2, name="pool")(early(x)))
    features = GLOBAL_POOLING[pooling](name="features")(x)
    return keras.Model(image, layers.Dense(10, name="logits")(features), name=name)
