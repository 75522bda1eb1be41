"""Receptive fields: the pixels that a unit can see, by arithmetic and by gradient."""

from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from cnnbook.analysis import tracing

CONVOLUTIONS = (layers.Conv2D, layers.DepthwiseConv2D, layers.SeparableConv2D)
POOLINGS = (layers.MaxPooling2D, layers.AveragePooling2D)


class Field(NamedTuple):
    """The box of input pixels behind each unit of a layer. Every pair is (down, across).

    Attributes
    ----------
    size
        The box's height and width, padding included.
    step
        How far the box moves from one unit to the next. It is 0 where every unit sees the whole
        image, as after global pooling.
    start
        The top left pixel of the first unit's box. It is negative where that lies in padding.
    """

    size: tuple[int, ...]
    step: tuple[int, ...]
    start: tuple[int, ...]

    def window(self, row: int, column: int) -> tuple[slice, slice]:
        """Give the slices that cut one unit's box out of an image, without any padding."""
        top, left = (np.add(self.start, np.multiply(self.step, (row, column)))).tolist()
        bottom, right = top + self.size[0], left + self.size[1]
        return slice(max(top, 0), max(bottom, 0)), slice(max(left, 0), max(right, 0))


def receptive_field(
    model: keras.Model, layer: str, *, input_shape: tuple[int, int, int] | None = None
) -> Field:
    """Work out a layer's receptive field from the kernels, strides, dilation and padding below it.

    Where branches join, the field is the smallest box that holds all of theirs.

    Parameters
    ----------
    model, layer
        As for :func:`feature_maps`.
    input_shape
        Height, width and channels, for a model that takes images of any size.

    Raises
    ------
    ValueError
        If a layer on the way moves pixels in another manner, as resizing does.

    Examples
    --------
    >>> from cnnbook import models
    >>> receptive_field(models.basic_cnn(), "pool")
    Field(size=(4, 4), step=(2, 2), start=(0, 0))
    """
    image = tf.constant(tracing.blank_image(model, input_shape))
    _, calls = tracing.trace(model, image)
    target = tracing.find_call(model, calls, layer).output
    whole = Field(tuple(image.shape[1:3]), (0, 0), (0, 0))
    # For each tensor, its field, or else the name of the layer at which the arithmetic stopped.
    known: dict[int, Field | str] = {id(image): Field((1, 1), (1, 1), (0, 0))}
    for name, call in calls.items():
        if id(target) in known:
            break
        if call.is_step:
            sources = [known.get(id(x), name) for x in call.inputs if len(x.shape) > 1]
            known[id(call.output)] = _field_after(call, sources, whole) or name
    if isinstance(field := known[id(target)], str):
        raise ValueError(
            f"{field!r} moves pixels in a way that kernels and strides do not describe, so the "
            f"field of {layer!r} cannot be worked out. Measure it with gradient_field."
        )
    return field


def gradient_field(
    model: keras.Model, images: np.ndarray, layer: str, *, position: tuple[int, int] | None = None
) -> np.ndarray:
    """Measure how strongly each pixel moves the units at one position of a layer.

    Max pooling and ReLU shut some paths for any one image, so pass a few dozen varied images.

    Parameters
    ----------
    model, images, layer
        As for :func:`feature_maps`.
    position
        Row and column in the layer's maps. The default is the middle.

    Returns
    -------
    numpy.ndarray
        The mean size of the gradient, shaped (height, width). It is 0 outside the receptive field.
    """
    images = tracing.checked_images(model, images)
    total = np.zeros(images.shape[1:3])
    for rows in tracing.batches(len(images), images.shape[1:]):
        with tf.GradientTape() as tape:
            tape.watch(batch := tf.constant(images[rows]))
            _, calls = tracing.trace(model, batch)
            maps = tracing.find_call(model, calls, layer).output
            if len(maps.shape) != 4:
                raise ValueError(f"{layer!r} gives {maps.shape[1:]}, which has no positions.")
            height, width = maps.shape[1:3]
            row, column = (height // 2, width // 2) if position is None else position
            if not (0 <= row < height and 0 <= column < width):
                raise ValueError(f"{position} is outside the {height}×{width} maps of {layer!r}.")
            # Sizes, because the plain sum of normalised channels is constant and has no slope.
            units = abs(maps[:, row, column])
        gradient = tracing.gradient_of(tape, units, batch, "the image")
        total += np.abs(gradient).mean(axis=-1).sum(axis=0)
    return total / len(images)


def _field_after(
    call: tracing.Call, sources: list[Field | str], whole: Field
) -> Field | str | None:
    """Give a layer's field from those of its inputs, or else the layer that has none, or None."""
    layer = call.operation
    is_windowed = isinstance(layer, CONVOLUTIONS + POOLINGS)
    has_one_position = set(call.output.shape[1:-1]) <= {1}
    reads_maps = any(map(tracing.is_maps, call.inputs))
    if whole in sources or (has_one_position and reads_maps and not is_windowed):
        return whole
    fields = [source for source in sources if isinstance(source, Field)]
    if not fields or len(fields) < len(sources):
        return next((source for source in sources if isinstance(source, str)), None)
    size, step, start = np.array(fields[0])
    if is_windowed:
        return _after_window(call, size, step, start)
    if isinstance(layer, layers.ZeroPadding2D):
        return _field(size, step, start - np.array(layer.padding)[:, 0] * step)
    if isinstance(layer, layers.Cropping2D):
        return _field(size, step, start + np.array(layer.cropping)[:, 0] * step)
    if has_one_position or (len({field.step for field in fields}) == 1 and _is_pointwise(call)):
        sizes, _, starts = np.array(fields).swapaxes(0, 1)
        start = starts.min(axis=0)
        return _field((starts + sizes).max(axis=0) - start, step, start)
    return None


def _after_window(
    call: tracing.Call, size: np.ndarray, step: np.ndarray, start: np.ndarray
) -> Field:
    layer = call.operation
    kernel = np.array(layer.pool_size if isinstance(layer, POOLINGS) else layer.kernel_size)
    reach = (kernel - 1) * getattr(layer, "dilation_rate", 1)
    # "same" padding supplies what the last window lacks, with the smaller half at the start.
    needed = (np.array(call.output.shape[1:3]) - 1) * layer.strides + reach + 1
    padding = np.maximum(needed - call.inputs[0].shape[1:3], 0) // 2
    return _field(size + reach * step, step * layer.strides, start - padding * step)


def _field(size: np.ndarray, step: np.ndarray, start: np.ndarray) -> Field:
    return Field(tuple(size.tolist()), tuple(step.tolist()), tuple(start.tolist()))


def _is_pointwise(call: tracing.Call) -> bool:
    """Try whether a layer keeps each position to itself, so that custom layers need no list."""
    shape = call.output.shape
    if len(shape) != 4 or any(x.shape[1:-1] != shape[1:3] for x in call.inputs if len(x.shape) > 1):
        return False
    poked = np.zeros((1, *shape[1:3], 1), "float32")
    poked[0, 0, -1] = poked[0, shape[1] // 2, shape[2] // 2] = 1

    def run(poke: np.ndarray) -> np.ndarray:
        generator = np.random.default_rng(0)

        def replace(value: tf.Tensor) -> tf.Tensor:
            if tf.is_tensor(value) and len(value.shape) == 4:
                return tf.cast(generator.random(value.shape, "float32") + poke, value.dtype)
            return value

        args, kwargs = tf.nest.map_structure(replace, call.arguments)
        with keras.StatelessScope():
            return np.asarray(tf.nest.flatten(call.operation(*args, **kwargs))[0])

    return not ((run(poked) != run(0 * poked)) & (poked == 0)).any()
