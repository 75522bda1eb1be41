"""ConvNeXt-Tiny (Liu and others, 2022)."""

from pathlib import Path

import keras
from keras import KerasTensor, layers

from cnnbook.models.imagenet import imagenet_model

# Each stage's channels and number of blocks.
CONVNEXT_STAGES = [(96, 3), (192, 3), (384, 9), (768, 3)]


def convnext_tiny(
    *, side: int | None = 224, classes: int | None = 1000, weights: Path | str | None = None
) -> keras.Model:
    """Build ConvNeXt-Tiny, for pictures of at least 32×32 pixels.

    The parameters are those of :func:`mobilenet_v2`. With ``classes=None`` the output is 768
    features. ``weights="imagenet"`` is a download of 114 MB, under the Apache-2.0 licence. Those
    weights were trained on ImageNet-22k, and then on the usual 1,000 classes.
    """
    return imagenet_model("convnext_tiny", convnext_tiny_features, side, classes, weights)


def convnext_tiny_features(image: KerasTensor) -> KerasTensor:
    """Apply all of ConvNeXt-Tiny except its classifier."""
    x = _norm(layers.Conv2D(96, 4, strides=4, name="stem")(image), "stem_norm")
    for stage, (channels, blocks) in enumerate(CONVNEXT_STAGES):
        if stage:
            x = _norm(x, f"down_{stage}_norm")
            x = layers.Conv2D(channels, 2, strides=2, name=f"down_{stage}")(x)
        for block in range(blocks):
            x = convnext_block(x, f"block_{stage}_{block}")
    return _norm(layers.GlobalAveragePooling2D(name="pool")(x), "features")


def convnext_block(x: KerasTensor, name: str) -> KerasTensor:
    """Filter each channel of ``x``, mix the channels at each position, and add the result to it."""
    channels = x.shape[-1]
    y = layers.DepthwiseConv2D(7, padding="same", name=f"{name}_depthwise")(x)
    y = _norm(y, f"{name}_norm")
    y = layers.Conv2D(4 * channels, 1, activation="gelu", name=f"{name}_expand")(y)
    y = layers.Conv2D(channels, 1, name=f"{name}_project")(y)
    # The layer scale: one learned factor per channel, tiny at first so that the block adds little.
    tiny = keras.initializers.Constant(1e-6)
    y = layers.DepthwiseConv2D(1, use_bias=False, depthwise_initializer=tiny, name=f"{name}_scale")(
        y
    )
    return layers.Add(name=f"{name}_add")([x, y])


def _norm(x: KerasTensor, name: str) -> KerasTensor:
    return layers.LayerNormalization(epsilon=1e-6, name=name)(x)
