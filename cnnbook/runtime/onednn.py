"""Keeps a batch of one picture off a path in TensorFlow's oneDNN code that is 100 times too slow.

For a batch of exactly one, TensorFlow asks oneDNN to leave a convolution's kernel in its present
layout. With AVX2, only oneDNN's unoptimised reference code accepts that. The cure is to convolve a
lone example beside a copy of itself. The package does so in its own code, and :func:`mend_keras`
does it for the reader's. No model or saved file changes, and nor does a graph with an open batch
size, so exported models stay plain.
"""

import os
from collections.abc import Callable
from functools import cache, wraps

import keras
import tensorflow as tf
from keras import layers

from cnnbook.loop.batches import Nest

CONVOLUTIONS = (layers.Conv1D, layers.Conv2D, layers.SeparableConv1D, layers.SeparableConv2D)


def in_pairs(function: Callable[..., Nest], inputs: Nest, *args: object, **kwargs: object) -> Nest:
    """Call a function of a batch. A lone example is doubled, and the first result is returned."""
    if not (_is_alone(inputs) and is_in_use()):
        return function(inputs, *args, **kwargs)
    doubled = tf.nest.map_structure(lambda part: tf.concat([part, part], axis=0), inputs)
    return tf.nest.map_structure(lambda part: part[:1], function(doubled, *args, **kwargs))


def as_graph(function: Callable[[Nest], Nest], spec: Nest, *, axis: int = 0) -> Callable:
    """Trace a function of arrays once, and once more if their batch ``axis`` ever has length 1."""

    def for_one(part: tf.TensorSpec) -> tf.TensorSpec:
        return tf.TensorSpec((*part.shape[:axis], 1, *part.shape[axis + 1 :]), part.dtype)

    @cache
    def traced(alone: bool) -> Callable[[Nest], Nest]:
        graph = tf.function(function, autograph=False)
        return graph.get_concrete_function(tf.nest.map_structure(for_one, spec) if alone else spec)

    return lambda arrays: traced(_is_alone(arrays, axis))(arrays)


@cache  # so that a second call wraps nothing twice
def mend_keras() -> None:
    """Wrap Keras's convolutions, for the whole process. Only ``cnnbook.setup`` calls this."""
    layers.Conv2D.convolution_op = _paired(layers.Conv2D.convolution_op)
    # These do not go through convolution_op.
    for kind in (layers.Conv1D, layers.SeparableConv1D, layers.SeparableConv2D):
        kind.call = _paired(kind.call)
    keras.Model.make_predict_function = _with_a_graph_for_one(keras.Model.make_predict_function)


def _is_alone(arrays: Nest, axis: int = 0) -> bool:
    shape = getattr(tf.nest.flatten(arrays)[0], "shape", ())
    return list(shape[axis : axis + 1]) == [1]


@cache
def is_in_use() -> bool:
    """Tell whether oneDNN does the convolutions."""
    switched_on = os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1"
    return switched_on and not tf.config.get_visible_devices("GPU")


def _paired(convolve: Callable[..., tf.Tensor]) -> Callable[..., tf.Tensor]:
    @wraps(convolve)
    def paired(layer: keras.Layer, inputs: tf.Tensor, *args: object, **kwargs: object) -> tf.Tensor:
        if not isinstance(inputs, tf.Tensor):
            return convolve(layer, inputs, *args, **kwargs)
        return in_pairs(lambda batch: convolve(layer, batch, *args, **kwargs), inputs)

    return paired


def _with_a_graph_for_one(make: Callable[..., None]) -> Callable[..., None]:
    """Give ``predict`` a second graph, because an open batch size hides a lone example."""

    @wraps(make)
    def make_both(model: keras.Model, force: bool = False) -> None:
        if force or model.predict_function is None:
            graphs = {}
            for alone in (True, False):
                make(model, force=True)
                graphs[alone] = model.predict_function
            model.predict_function = lambda data: graphs[_is_alone(data)](data)

    return make_both
