"""Inception modules, and GoogLeNet, which stacks nine of them."""

from typing import NamedTuple

import keras
import tensorflow as tf
from keras import KerasTensor, layers


class Widths(NamedTuple):
    """The filters of each convolution in an inception module, in the order of the paper's table."""

    one: int
    three_reduce: int
    three: int
    five_reduce: int
    five: int
    pool: int


GOOGLENET_MODULES = {
    "3a": Widths(64, 96, 128, 16, 32, 32),
    "3b": Widths(128, 128, 192, 32, 96, 64),
    "4a": Widths(192, 96, 208, 16, 48, 64),
    "4b": Widths(160, 112, 224, 24, 64, 64),
    "4c": Widths(128, 128, 256, 24, 64, 64),
    "4d": Widths(112, 144, 288, 32, 64, 64),
    "4e": Widths(256, 160, 320, 32, 128, 128),
    "5a": Widths(256, 160, 320, 32, 128, 128),
    "5b": Widths(384, 192, 384, 48, 128, 128),
}


def conv(x: KerasTensor, filters: int, size: int, name: str, *, strides: int = 1) -> KerasTensor:
    """Apply a convolution with "same" padding and a ReLU."""
    return layers.Conv2D(filters, size, strides, "same", activation="relu", name=name)(x)


def inception_module(x: KerasTensor, widths: Widths, *, name: str) -> KerasTensor:
    """Apply GoogLeNet's module: four branches, with 1×1 convolutions to keep them cheap.

    Parameters
    ----------
    x
        A Keras tensor, shaped (batch, height, width, channels).
    widths
        The filters of each convolution.
    name
        The name of the last layer, and the start of the names of the others.

    Returns
    -------
    keras.KerasTensor
        Shaped (batch, height, width, one + three + five + pool), with the branches in that order.
    """
    one = conv(x, widths.one, 1, f"{name}_1x1")
    three = conv(x, widths.three_reduce, 1, f"{name}_3x3_reduce")
    three = conv(three, widths.three, 3, f"{name}_3x3")
    five = conv(x, widths.five_reduce, 1, f"{name}_5x5_reduce")
    five = conv(five, widths.five, 5, f"{name}_5x5")
    pool = layers.MaxPooling2D(3, 1, "same", name=f"{name}_pool")(x)
    pool = conv(pool, widths.pool, 1, f"{name}_pool_1x1")
    return layers.Concatenate(name=name)([one, three, five, pool])


def naive_inception_module(x: KerasTensor, widths: Widths, *, name: str) -> KerasTensor:
    """Apply the module without its reductions. Arguments are as for :func:`inception_module`.

    Returns
    -------
    keras.KerasTensor
        Shaped (batch, height, width, one + three + five + channels): pooling keeps every channel.
    """
    one = conv(x, widths.one, 1, f"{name}_1x1")
    three = conv(x, widths.three, 3, f"{name}_3x3")
    five = conv(x, widths.five, 5, f"{name}_5x5")
    pool = layers.MaxPooling2D(3, 1, "same", name=f"{name}_pool")(x)
    return layers.Concatenate(name=name)([one, three, five, pool])


def tutorial_inception(*, input_shape: tuple[int, int, int] = (256, 256, 3)) -> keras.Model:
    """Build the three-branch module of Keras tutorials. Its output is 192 feature maps.

    Parameters
    ----------
    input_shape
        Height, width and channels of one image.

    Examples
    --------
    >>> tutorial_inception().count_params()
    140160
    """
    image = keras.Input(input_shape, name="image")
    three = conv(conv(image, 64, 1, "a_1x1"), 64, 3, "a_3x3")
    five = conv(conv(image, 64, 1, "b_1x1"), 64, 5, "b_5x5")
    pool = conv(layers.MaxPooling2D(3, 1, "same", name="c_pool")(image), 64, 1, "c_1x1")
    joined = layers.Concatenate(name="joined")([three, five, pool])
    return keras.Model(image, joined, name="tutorial_inception")


def googlenet(
    *,
    input_shape: tuple[int, int, int] = (224, 224, 3),
    classes: int = 1000,
    auxiliary_heads: bool = False,
) -> keras.Model:
    """Build GoogLeNet (Szegedy and others, 2014), with random weights. Its outputs are logits.

    Parameters
    ----------
    input_shape
        Height, width and channels of one image.
    classes
        Number of outputs.
    auxiliary_heads
        Add the classifiers on modules 4a and 4d. The model then returns a list: the main logits,
        those from 4a, and those from 4d. The paper weights their losses 1, 0.3 and 0.3.
    """
    if auxiliary_heads and any(side is None or side < 65 for side in input_shape[:2]):
        raise ValueError(f"The auxiliary heads need images of 65×65 or more, not {input_shape}.")
    image = keras.Input(input_shape, name="image")
    x = conv(image, 64, 7, "conv1", strides=2)
    x = layers.MaxPooling2D(3, 2, "same", name="pool1")(x)
    x = LocalResponseNormalization(name="norm1")(x)
    x = conv(conv(x, 64, 1, "conv2_reduce"), 192, 3, "conv2")
    x = LocalResponseNormalization(name="norm2")(x)
    x = layers.MaxPooling2D(3, 2, "same", name="pool2")(x)
    heads = []
    for name, widths in GOOGLENET_MODULES.items():
        x = inception_module(x, widths, name=name)
        if auxiliary_heads and name in ("4a", "4d"):
            heads.append(auxiliary_head(x, classes, f"head_{name}"))
        if name in ("3b", "4e"):
            x = layers.MaxPooling2D(3, 2, "same", name=f"pool{name[0]}")(x)
    x = layers.GlobalAveragePooling2D(name="average")(x)
    x = layers.Dropout(0.4, name="dropout")(x)
    logits = layers.Dense(classes, name="logits")(x)
    outputs = [logits, *heads] if heads else logits
    return keras.Model(image, outputs, name="googlenet")


def auxiliary_head(x: KerasTensor, classes: int, name: str) -> KerasTensor:
    """Apply one of GoogLeNet's side classifiers, giving logits shaped (batch, classes)."""
    x = layers.AveragePooling2D(5, 3, name=f"{name}_pool")(x)
    x = layers.Flatten(name=f"{name}_flatten")(conv(x, 128, 1, f"{name}_1x1"))
    x = layers.Dense(1024, activation="relu", name=f"{name}_hidden")(x)
    x = layers.Dropout(0.7, name=f"{name}_dropout")(x)
    return layers.Dense(classes, name=name)(x)


@keras.saving.register_keras_serializable("cnnbook")
class LocalResponseNormalization(layers.Layer):
    """Damp each value by the mean square of the five channels around it, as Caffe's model does."""

    def call(self, x: KerasTensor) -> KerasTensor:
        return tf.nn.local_response_normalization(x, depth_radius=2, alpha=1e-4 / 5, beta=0.75)

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return input_shape
