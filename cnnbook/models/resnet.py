"""ResNet-18 (He and others, 2016)."""

from pathlib import Path

import keras
from keras import KerasTensor, layers

from cnnbook.models.imagenet import conv_and_norm, imagenet_model


def resnet18(
    *, side: int | None = 224, classes: int | None = 1000, weights: Path | str | None = None
) -> keras.Model:
    """Build ResNet-18.

    The parameters are those of :func:`mobilenet_v2`. With ``classes=None`` the output is 512
    features. ``weights="imagenet"`` is a download of 47 MB, under the Apache-2.0 licence.
    """
    return imagenet_model("resnet18", resnet18_features, side, classes, weights)


def resnet18_features(image: KerasTensor) -> KerasTensor:
    """Apply all of ResNet-18 except its classifier."""
    x = layers.ReLU(name="stem_relu")(conv_and_norm(image, 64, 7, "stem", stride=2))
    # After a ReLU no value is negative, so zeros at the border never change a maximum.
    x = layers.ZeroPadding2D(1, name="pool_pad")(x)
    x = layers.MaxPooling2D(3, strides=2, name="pool")(x)
    for stage, channels in enumerate((64, 128, 256, 512), start=1):
        x = residual_block(x, channels, 1 if stage == 1 else 2, f"block_{stage}_0")
        x = residual_block(x, channels, 1, f"block_{stage}_1")
    return layers.GlobalAveragePooling2D(name="features")(x)


def residual_block(x: KerasTensor, channels: int, stride: int, name: str) -> KerasTensor:
    """Add two 3×3 convolutions of ``x`` to ``x``, which is projected if its shape must change."""
    y = conv_and_norm(x, channels, 3, f"{name}_conv1", stride=stride)
    y = conv_and_norm(layers.ReLU(name=f"{name}_conv1_relu")(y), channels, 3, f"{name}_conv2")
    if stride > 1 or channels != x.shape[-1]:
        x = conv_and_norm(x, channels, 1, f"{name}_skip", stride=stride)
    return layers.ReLU(name=f"{name}_relu")(layers.Add(name=f"{name}_add")([x, y]))
