"""The parts of the 1998 LeNet-5 that Keras lacks."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import KerasTensor, ops

Shape = tuple[int, ...]


@keras.saving.register_keras_serializable("cnnbook")
def scaled_tanh(a: KerasTensor) -> KerasTensor:
    """Squash values with 1.7159·tanh(2a/3), which maps −1 to −1 and 1 to 1."""
    return 1.7159 * ops.tanh(a * (2 / 3))


def fan_in_uniform(fan_in: int) -> keras.Initializer:
    """Make the paper's initialiser for a unit with ``fan_in`` inputs: uniform in ±2.4 / fan-in."""
    return keras.initializers.RandomUniform(-2.4 / fan_in, 2.4 / fan_in)


@keras.saving.register_keras_serializable("cnnbook")
class Subsampling(keras.Layer):
    """Sum each 2×2 block, apply its map's trainable coefficient and bias, and squash.

    Turns (batch, height, width, maps) into (batch, height // 2, width // 2, maps).
    """

    def build(self, input_shape: Shape) -> None:
        shape, start = (input_shape[-1],), fan_in_uniform(4)
        self.coefficient = self.add_weight(shape, start, name="coefficient")
        self.bias = self.add_weight(shape, "zeros", name="bias")

    def call(self, maps: KerasTensor) -> KerasTensor:
        sums = 4 * ops.average_pool(maps, 2)
        return scaled_tanh(sums * self.coefficient + self.bias)


@keras.saving.register_keras_serializable("cnnbook")
class TableConv2D(keras.Layer):
    """A squashed 5×5 convolution in which each output map reads only some of the input maps.

    Turns (batch, height, width, maps) into (batch, height − 4, width − 4, len(table)).
    It holds one 5×5 kernel for each link in the table, and no others.

    Parameters
    ----------
    table
        For each output map, the numbers of the input maps that feed it.
    """

    def __init__(self, table: Sequence[Sequence[int]], **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.table = tuple(tuple(int(source) for source in row) for row in table)
        self.links = np.array([(i, j) for j, row in enumerate(self.table) for i in row])

    def build(self, input_shape: Shape) -> None:
        _check_table(self.table, maps=input_shape[-1])
        draws = [fan_in_uniform(25 * len(row))((len(row), 5, 5)) for row in self.table]
        start = keras.initializers.Constant(ops.concatenate(draws))
        self.kernels = self.add_weight((len(self.links), 5, 5), start, name="kernels")
        self.bias = self.add_weight((len(self.table),), "zeros", name="bias")

    def call(self, maps: KerasTensor) -> KerasTensor:
        # One convolution with gaps of zeros is far quicker than one for each map.
        shape = (maps.shape[-1], len(self.table), 5, 5)
        kernel = ops.transpose(ops.scatter(self.links, self.kernels, shape), (2, 3, 0, 1))
        return scaled_tanh(ops.conv(maps, kernel) + self.bias)

    def get_config(self) -> dict[str, object]:
        return {**super().get_config(), "table": self.table}


@keras.saving.register_keras_serializable("cnnbook")
class RBF(keras.Layer):
    """Measure the squared distance from the input to each of some fixed points.

    Turns (batch, features) into (batch, points). Nothing in it is trained.

    Parameters
    ----------
    centres
        The points, shaped (points, features).
    """

    def __init__(self, centres: np.ndarray, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.centres = np.array(centres, "float32")

    def build(self, input_shape: Shape) -> None:
        if self.centres.shape[1:] != tuple(input_shape[1:]):
            raise ValueError(f"Centres {self.centres.shape} do not fit inputs {input_shape}.")

    def call(self, features: KerasTensor) -> KerasTensor:
        return ops.sum(ops.square(features[:, None, :] - self.centres), axis=-1)

    def get_config(self) -> dict[str, object]:
        return {**super().get_config(), "centres": self.centres.tolist()}


def _check_table(table: Sequence[Sequence[int]], *, maps: int) -> None:
    for index, row in enumerate(table):
        if not row or len(set(row) & set(range(maps))) != len(row):
            raise ValueError(
                f"Output map {index} reads maps {list(row)}, but needs one or more different "
                f"maps from 0 to {maps - 1}."
            )
