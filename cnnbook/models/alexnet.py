"""AlexNet, the winner of the ImageNet competition of 2012."""

import keras
from keras import KerasTensor, layers

from cnnbook.models.inception import LocalResponseNormalization


def alexnet(
    *, input_shape: tuple[int, int, int] = (227, 227, 3), classes: int = 1000, groups: int = 2
) -> keras.Model:
    """Build AlexNet (Krizhevsky and others, 2012), with random weights. Its outputs are logits.

    This is the paper's network for two GPUs, as Caffe's ``bvlc_alexnet`` defines it, with
    60,965,224 parameters. The ``alexnet`` of torchvision is a later variant with other widths.

    Parameters
    ----------
    input_shape
        Height, width and channels of one image, from 67×67. The paper says 224, but its first
        feature maps of 55×55 need 227.
    classes
        Number of outputs.
    groups
        The parts into which the second, fourth and fifth convolutions are split, one per GPU.
        With 1, every filter reads every channel, and there are 62,378,344 parameters.
    """
    if any(side is None or side < 67 for side in input_shape[:2]):
        raise ValueError(f"AlexNet needs images of a fixed size, 67×67 or more, not {input_shape}.")

    def conv(filters: int, size: int, name: str, groups: int = 1) -> layers.Conv2D:
        return layers.Conv2D(filters, size, 1, "same", groups=groups, activation="relu", name=name)

    image = keras.Input(input_shape, name="image")
    x = layers.Conv2D(96, 11, 4, activation="relu", name="conv1")(image)
    x = LocalResponseNormalization(name="norm1")(x)
    x = layers.MaxPooling2D(3, 2, name="pool1")(x)
    x = conv(256, 5, "conv2", groups)(x)
    x = LocalResponseNormalization(name="norm2")(x)
    x = layers.MaxPooling2D(3, 2, name="pool2")(x)
    x = conv(384, 3, "conv3")(x)
    x = conv(384, 3, "conv4", groups)(x)
    x = conv(256, 3, "conv5", groups)(x)
    x = layers.MaxPooling2D(3, 2, name="pool5")(x)
    return keras.Model(image, dense_head(x, classes), name="alexnet")


def dense_head(x: KerasTensor, classes: int) -> KerasTensor:
    """Apply AlexNet's three dense layers, which VGG kept, giving logits shaped (batch, classes)."""
    x = layers.Flatten(name="flatten")(x)
    for number in (1, 2):
        x = layers.Dense(4096, activation="relu", name=f"fc{number}")(x)
        x = layers.Dropout(0.5, name=f"dropout{number}")(x)
    return layers.Dense(classes, name="logits")(x)
