"""MobileNetV2 (Sandler and others, 2018)."""

from pathlib import Path

import keras
from keras import KerasTensor, layers

from cnnbook.models.imagenet import conv_and_norm, imagenet_model

# Each stage's expansion, output channels, number of blocks, and the stride of its first block.
MOBILENET_STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]


def mobilenet_v2(
    *, side: int | None = 224, classes: int | None = 1000, weights: Path | str | None = None
) -> keras.Model:
    """Build MobileNetV2.

    Parameters
    ----------
    side
        The input is shaped (side, side, 3), and scaled as by :func:`imagenet_scaling`. With None
        it can have any size. The weights are the same for all sizes.
    classes
        Number of logits. With None there is no classifier, and the output is 1,280 features.
    weights
        None for random weights, ``"imagenet"`` for the published ones (a download of 14 MB), or
        anything else that :func:`cnnbook.pretrained.load_weights` takes, such as a local copy.
    """
    return imagenet_model("mobilenet_v2", mobilenet_v2_features, side, classes, weights)


def mobilenet_v2_features(image: KerasTensor) -> KerasTensor:
    """Apply all of MobileNetV2 except its classifier."""
    x = conv_norm(image, 32, 3, "stem", stride=2)
    for stage, (expansion, channels, blocks, stride) in enumerate(MOBILENET_STAGES):
        for block in range(blocks):
            name = f"block_{stage}_{block}"
            x = inverted_residual(x, expansion, channels, 1 if block else stride, name)
    x = conv_norm(x, 1280, 1, "top")
    return layers.GlobalAveragePooling2D(name="features")(x)


def inverted_residual(
    x: KerasTensor, expansion: int, channels: int, stride: int, name: str
) -> KerasTensor:
    """Widen ``x`` by ``expansion``, filter each channel, and narrow it to ``channels``."""
    y = x
    if expansion > 1:
        y = conv_norm(y, expansion * x.shape[-1], 1, f"{name}_expand")
    y = conv_norm(y, None, 3, f"{name}_depthwise", stride=stride)
    y = conv_norm(y, channels, 1, f"{name}_project", relu=False)
    if stride == 1 and channels == x.shape[-1]:
        y = layers.Add(name=f"{name}_add")([x, y])
    return y


def conv_norm(
    x: KerasTensor, filters: int | None, size: int, name: str, *, stride: int = 1, relu: bool = True
) -> KerasTensor:
    """Apply a convolution (depthwise if ``filters`` is None), batch normalisation and ReLU6."""
    x = conv_and_norm(x, filters, size, name, stride=stride)
    return layers.ReLU(6, name=f"{name}_relu")(x) if relu else x
