"""A small U-Net (Ronneberger and others, 2015), and its decoder for a pretrained encoder."""

from collections.abc import Sequence

import keras
from keras import KerasTensor, layers


def unet(classes: int, *, side: int | None = None, skips: bool = True) -> keras.Model:
    """Build a U-Net that gives ``classes`` logits for every pixel.

    Parameters
    ----------
    classes
        Number of classes, including the background.
    side
        The input is shaped (side, side, 3), with pixels from 0 to 255. With None it can have any
        height and width that are multiples of 16.
    skips
        Without skip connections, the decoder reads only the smallest feature maps.
    """
    image = keras.Input((side, side, 3), name="image")
    maps = [conv_block(layers.Rescaling(1 / 255)(image), 8)]
    for filters in [16, 32, 64, 64]:
        maps.append(conv_block(layers.MaxPooling2D(2)(maps[-1]), filters))
    logits = layers.Conv2D(classes, 1, name="logits")(_decode(maps, skips))
    return keras.Model(image, logits, name="unet")


def unet_decoder(
    classes: int, *, channels: Sequence[int] = (96, 192, 384, 768), skips: bool = True
) -> keras.Model:
    """Build a U-Net's decoder, which reads the four outputs of :func:`feature_pyramid`.

    Parameters
    ----------
    classes
        Number of logits for every pixel of the picture, whose sides must be multiples of 32.
    channels
        The channels of the feature maps at strides 4, 8, 16 and 32. These are ConvNeXt-Tiny's.
    skips
        As for :func:`unet`.
    """
    inputs = [keras.Input((None, None, count)) for count in channels]
    widths = zip(inputs, [32, 48, 64, 96], strict=True)
    maps = [reduced_features(x, filters, dropout=0.25) for x, filters in widths]
    logits = layers.Conv2D(classes, 1, name="logits")(_decode(maps, skips))
    logits = layers.UpSampling2D(4, interpolation="bilinear")(logits)
    return keras.Model(inputs, logits, name="unet_decoder")


def _decode(maps: list[KerasTensor], skips: bool) -> KerasTensor:
    x = maps[-1]
    for skip in reversed(maps[:-1]):
        filters = skip.shape[-1]
        x = layers.Conv2DTranspose(filters, 2, strides=2)(x)
        if skips:
            x = layers.Concatenate()([x, skip])
        x = conv_block(x, filters)
    return x


def conv_block(x: KerasTensor, filters: int, size: int = 3) -> KerasTensor:
    """Apply a convolution, batch norm and ReLU."""
    x = layers.Conv2D(filters, size, padding="same", use_bias=False)(x)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x))


def reduced_features(x: KerasTensor, filters: int, *, dropout: float) -> KerasTensor:
    """Normalise a frozen backbone's feature maps, drop some, and mix them into ``filters``."""
    # A pretrained network's channels differ in scale by a factor of hundreds.
    x = layers.BatchNormalization(momentum=0.9, center=False, scale=False)(x)
    return conv_block(layers.SpatialDropout2D(dropout)(x), filters, size=1)
