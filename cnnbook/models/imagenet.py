"""What the networks with published ImageNet weights have in common."""

from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
from keras import KerasTensor, layers

from cnnbook import pretrained


def imagenet_model(
    name: str,
    features: Callable[[KerasTensor], KerasTensor],
    side: int | None,
    classes: int | None,
    weights: Path | str | None,
) -> keras.Model:
    """Make a model of a function from pictures to ``features``, with a classifier and weights."""
    image = keras.Input((side, side, 3), name="image")
    x = features(image)
    if classes is not None:
        x = layers.Dense(classes, name="logits")(x)
    model = keras.Model(image, x, name=name)
    return model if weights is None else pretrained.load_weights(model, weights)


def conv_and_norm(
    x: KerasTensor, filters: int | None, size: int, name: str, *, stride: int = 1
) -> KerasTensor:
    """Apply a convolution (depthwise if ``filters`` is None) and batch normalisation."""
    options = {"strides": stride, "padding": "same", "use_bias": False, "name": name}
    if stride > 1 and size > 1:
        # Here "same" would pad one side only. The published weights had both.
        x = layers.ZeroPadding2D(size // 2, name=f"{name}_pad")(x)
        options["padding"] = "valid"
    if filters is None:
        x = layers.DepthwiseConv2D(size, **options)(x)
    else:
        x = layers.Conv2D(filters, size, **options)(x)
    return layers.BatchNormalization(momentum=0.9, epsilon=1e-5, name=f"{name}_norm")(x)


def imagenet_scaling(name: str = "mobilenet_v2") -> keras.Layer:
    """Make the layer that scales pixels from 0 to 255 as published weights expect.

    ``name`` is as for :func:`cnnbook.pretrained.checkpoint`.
    """
    row = pretrained.checkpoint(name)
    mean, deviation = np.array(row.mean), np.array(row.deviation)
    scale, offset = 1 / (255 * deviation), -mean / deviation
    return layers.Rescaling(scale.tolist(), offset.tolist(), name="scaling")
