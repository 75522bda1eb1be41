"""The head of a one-stage detector that predicts centres and sizes (Zhou and others, 2019)."""

from collections.abc import Sequence

import keras
from keras import KerasTensor, layers

from cnnbook.models.unet import conv_block, reduced_features


def detection_head(classes: int, *, channels: Sequence[int] = (192, 384, 768)) -> keras.Model:
    """Build a head that reads the last three outputs of :func:`feature_pyramid`.

    Its two outputs have a stride of 8: a logit per class, and the four box numbers that
    :func:`cnnbook.detection.make_targets` describes.

    Parameters
    ----------
    classes
        Number of classes. The background is not one.
    channels
        The channels of the feature maps at strides 8, 16 and 32. These are ConvNeXt-Tiny's.
    """
    inputs = [keras.Input((None, None, count)) for count in channels]
    maps = [reduced_features(x, 64, dropout=0.3) for x in inputs]
    x = conv_block(maps[-1], 64)
    for finer in reversed(maps[:-1]):
        # Depth is cheap on the small maps, and lets a cell see the ends of a large object.
        for _ in range(2):
            x = x + conv_block(x, 64)
        x = conv_block(layers.UpSampling2D(2)(x) + finer, 64)
    # At first every cell gives a score of 0.05 to a square of 55 pixels.
    outputs = [_answer(x, [-3] * classes, "logits"), _answer(x, [0, 0, 4, 4], "box_maps")]
    return keras.Model(inputs, outputs, name="detection_head")


def _answer(x: KerasTensor, first_guess: list[int], name: str) -> KerasTensor:
    bias = keras.initializers.Constant(first_guess)
    return layers.Conv2D(
        len(first_guess), 1, kernel_initializer="zeros", bias_initializer=bias, name=name
    )(x)
