"""The famous networks, each sized for grey pictures of 28×28 in ten classes. They give logits."""

from collections.abc import Sequence

import keras
from keras import KerasTensor, layers

SHAPE = (28, 28, 1)


def small_lenet() -> keras.Model:
    """Build LeNet-5's plan and sizes, with ReLU and max pooling."""
    image = keras.Input(SHAPE)
    x = layers.MaxPooling2D(2)(layers.Conv2D(6, 5, padding="same", activation="relu")(image))
    x = layers.MaxPooling2D(2)(layers.Conv2D(16, 5, activation="relu")(x))
    x = layers.Dense(120, activation="relu")(layers.Flatten()(x))
    x = layers.Dense(84, activation="relu")(x)
    return keras.Model(image, layers.Dense(10)(x), name="small_lenet")


def small_vgg(*, plan: Sequence[tuple[int, int]] = ((2, 16), (2, 32), (2, 64))) -> keras.Model:
    """Build a VGG. The ``plan`` gives each block's number of convolutions, and their filters."""
    x = image = keras.Input(SHAPE)
    for convolutions, filters in plan:
        for _ in range(convolutions):
            x = layers.Conv2D(filters, 3, padding="same", activation="relu")(x)
        x = layers.MaxPooling2D(2)(x)
    x = layers.Dropout(0.3)(layers.Flatten()(x))
    x = layers.Dropout(0.3)(layers.Dense(128, activation="relu")(x))
    return keras.Model(image, layers.Dense(10)(x), name="small_vgg")


def small_googlenet() -> keras.Model:
    """Build a stem, four inception modules with batch norm, and global average pooling."""
    image = keras.Input(SHAPE)
    x = conv_norm_relu(image, 16, 3)
    for width in (64, 128):
        x = layers.MaxPooling2D(2)(x)
        x = even_inception(even_inception(x, width), width)
    x = layers.GlobalAveragePooling2D()(x)
    return keras.Model(image, layers.Dense(10)(x), name="small_googlenet")


def small_resnet() -> keras.Model:
    """Build a stem and four residual blocks, two at 14×14 and two at 7×7."""
    image = keras.Input(SHAPE)
    x = layers.MaxPooling2D(2)(conv_norm_relu(image, 32, 3))
    for filters, stride in [(32, 1), (32, 1), (64, 2), (64, 1)]:
        y = conv_norm(conv_norm_relu(x, filters, 3, stride), filters, 3)
        if stride > 1:
            x = conv_norm(x, filters, 1, stride)
        x = layers.ReLU()(layers.Add()([x, y]))
    x = layers.GlobalAveragePooling2D()(x)
    return keras.Model(image, layers.Dense(10)(x), name="small_resnet")


def small_convnext() -> keras.Model:
    """Build two stages of ConvNeXt blocks, at 14×14 and at 7×7. It mirrors in training."""
    image = keras.Input(SHAPE)
    x = layers.RandomFlip("horizontal")(image)
    x = layers.LayerNormalization()(layers.Conv2D(32, 4, strides=2, padding="same")(x))
    for _ in range(2):
        x = x + mlp(layers.DepthwiseConv2D(3, padding="same")(x))
    x = layers.Conv2D(64, 2, strides=2)(layers.LayerNormalization()(x))
    for _ in range(2):
        x = x + mlp(layers.DepthwiseConv2D(5, padding="same")(x))
    x = layers.LayerNormalization()(layers.GlobalAveragePooling2D()(x))
    return keras.Model(image, layers.Dense(10)(x), name="small_convnext")


def small_vit(*, channels: int = 48, blocks: int = 3) -> keras.Model:
    """Build a vision transformer on 49 patches of 4×4, with two attention heads per block."""
    image = keras.Input(SHAPE)
    x = layers.Conv2D(channels, 4, strides=4)(image)
    x = AddPositions()(layers.Reshape((49, channels))(x))
    for _ in range(blocks):
        y = layers.LayerNormalization()(x)
        x = x + layers.MultiHeadAttention(num_heads=2, key_dim=channels // 2)(y, y)
        x = x + mlp(x)
    x = layers.LayerNormalization()(layers.GlobalAveragePooling1D()(x))
    return keras.Model(image, layers.Dense(10)(x), name="small_vit")


def conv_norm(x: KerasTensor, filters: int, size: int, stride: int = 1) -> KerasTensor:
    conv = layers.Conv2D(
        filters, size, stride, "same", use_bias=False, kernel_initializer="he_normal"
    )
    return layers.BatchNormalization(momentum=0.9)(conv(x))


def conv_norm_relu(x: KerasTensor, filters: int, size: int, stride: int = 1) -> KerasTensor:
    return layers.ReLU()(conv_norm(x, filters, size, stride))


def even_inception(x: KerasTensor, width: int) -> KerasTensor:
    """Apply an inception module whose four branches each give a quarter of its channels."""
    n = width // 4
    pooled = layers.MaxPooling2D(3, strides=1, padding="same")(x)
    branches = [
        conv_norm_relu(x, n, 1),
        conv_norm_relu(conv_norm_relu(x, n, 1), n, 3),
        conv_norm_relu(conv_norm_relu(x, n // 2, 1), n, 5),
        conv_norm_relu(pooled, n, 1),
    ]
    return layers.Concatenate()(branches)


def mlp(x: KerasTensor) -> KerasTensor:
    """Mix the channels at each position."""
    channels = x.shape[-1]
    y = layers.Dense(4 * channels, activation="gelu")(layers.LayerNormalization()(x))
    return layers.Dense(channels)(y)


@keras.saving.register_keras_serializable("cnnbook")
class AddPositions(keras.Layer):
    """Add a learnt vector to each token, a different one for each place."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.positions = self.add_weight(shape[1:], "random_normal")

    def call(self, tokens: KerasTensor) -> KerasTensor:
        return tokens + self.positions

    def multiply_adds(self, input_shape: tuple[int, ...], output_shape: tuple[int, ...]) -> int:
        """Tell ``analysis.multiply_adds`` that these weights are only added."""
        return 0
