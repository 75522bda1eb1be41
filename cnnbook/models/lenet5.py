"""The architecture, inputs and loss of LeNet-5 (LeCun, Bottou, Bengio and Haffner, 1998)."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import KerasTensor, layers, ops

from cnnbook.models.lenet5_layers import RBF, Subsampling, TableConv2D, fan_in_uniform, scaled_tanh

# For each of C3's 16 maps, the S2 maps that feed it.
_LINKS = "012 123 234 345 045 015 0123 1234 2345 0345 0145 0125 0134 1245 0235 012345"
C3_TABLE = tuple(tuple(map(int, sources)) for sources in _LINKS.split())

# The paper only draws its bitmaps, so these are the book's own.
_DIGITS = """
..###.. ...##.. .#####. .#####. ....##. ####### ..####. ####### .#####. .#####.
.##.##. ..###.. ##...## ##...## ...###. ##..... .##.... .....## ##...## ##...##
##...## .####.. .....## .....## ...###. ##..... ##..... .....## ##...## ##...##
##...## ...##.. .....## .....## ..####. ##..... ##..... ....##. ##...## ##...##
##...## ...##.. ....##. ....##. ..#.##. ######. ##..... ....##. .##.##. ##...##
##...## ...##.. ...##.. ..###.. .##.##. .....## ######. ...##.. ..###.. .######
##...## ...##.. ..##... ....##. .#..##. .....## ###..## ...##.. .##.##. .....##
##...## ...##.. .##.... .....## ##..##. .....## ##...## ..##... ##...## .....##
##...## ...##.. ##..... .....## ####### .....## ##...## ..##... ##...## .....##
##...## ...##.. ##..... .....## ....##. .....## ##...## ..##... ##...## ....##.
.##.##. ...##.. ##..... ##...## ....##. ##..##. ##...## ..##... ##...## ...##..
..###.. .###### ####### .#####. ....##. .####.. .#####. ..##... .#####. .###...
"""


def lenet5_1998(*, table: Sequence[Sequence[int]] = C3_TABLE) -> keras.Model:
    """Build LeNet-5, for images from :func:`lenet5_inputs`.

    The layer ``RBF`` gives the paper's outputs: ten distances, of which the smallest wins. The
    model ends by negating them, so that the largest output wins, as in every other model here.

    Parameters
    ----------
    table
        For each map of C3, the S2 maps that feed it.

    Examples
    --------
    >>> lenet5_1998().count_params()
    60000
    """

    def squashed(fan_in: int) -> dict[str, object]:
        start = fan_in_uniform(fan_in)
        return {"activation": scaled_tanh, "kernel_initializer": start}

    return keras.Sequential(
        [
            keras.Input((32, 32, 1)),
            layers.Conv2D(6, 5, name="C1", **squashed(25)),
            Subsampling(name="S2"),
            TableConv2D(table, name="C3"),
            Subsampling(name="S4"),
            # C5's 5×5 kernels cover all of S4, which makes it a dense layer.
            layers.Flatten(name="flatten"),
            layers.Dense(120, name="C5", **squashed(25 * len(table))),
            layers.Dense(84, name="F6", **squashed(120)),
            RBF(digit_bitmaps().reshape(10, 84), name="RBF"),
            layers.Rescaling(-1, name="negate"),
        ],
        name="lenet5_1998",
    )


def digit_bitmaps() -> np.ndarray:
    """Make the targets of LeNet-5's outputs, shaped (10, 12, 7): 1 for ink and −1 for paper."""
    cells = np.array([[list(row) for row in line.split()] for line in _DIGITS.strip().splitlines()])
    return np.where(cells == "#", 1, -1).transpose(1, 0, 2).astype("float32")


def lenet5_inputs(images: np.ndarray) -> np.ndarray:
    """Centre digits on a 32×32 field, with the background at −0.1 and full ink at 1.175.

    Parameters
    ----------
    images
        From 0 to 1, shaped (count, 28, 28, 1), as :func:`cnnbook.datasets.mnist_splits` gives.

    Returns
    -------
    numpy.ndarray
        float32, shaped (count, 32, 32, 1).
    """
    images = np.asarray(images, "float32")
    if images.shape[1:] != (28, 28, 1):
        raise ValueError(f"Images must be shaped (count, 28, 28, 1), not {images.shape}.")
    if images.size and not 0 <= images.min() <= images.max() <= 1:
        raise ValueError(f"Pixels must run from 0 to 1, not {images.min():g} to {images.max():g}.")
    return np.pad(1.275 * images - 0.1, [(0, 0), (2, 2), (2, 2), (0, 0)], constant_values=-0.1)


@keras.saving.register_keras_serializable("cnnbook")
def lenet5_loss(labels: KerasTensor, outputs: KerasTensor, *, j: float = 1.0) -> KerasTensor:
    """Compute each example's loss: the right class's distance, plus log(e^−j + Σ e^−distance).

    Parameters
    ----------
    labels
        Integers, shaped (batch,).
    outputs
        Negated distances from :func:`lenet5_1998`, shaped (batch, 10).
    j
        The distance of an imaginary class that means "none of these".

    Returns
    -------
    Tensor
        Shaped (batch,).
    """
    with_none = ops.pad(outputs, [(0, 0), (0, 1)], constant_values=-j)
    return ops.sparse_categorical_crossentropy(labels, with_none, from_logits=True)
