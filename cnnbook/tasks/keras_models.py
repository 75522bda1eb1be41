"""Run a Keras model for :mod:`cnnbook.tasks.inputs`."""

from collections.abc import Callable
from functools import partial

import keras
import numpy as np
import tensorflow as tf

from cnnbook import saving, scoring
from cnnbook.loop.batches import Nest
from cnnbook.runtime import onednn
from cnnbook.tasks.inputs import Arrays, Batch, Runner

# Tracing a graph takes about a second, which only more pictures than this pay back.
FEW = 8


def runner(model: keras.Model, card: saving.Card) -> Runner:
    """Wrap a model that ends in logits or in a softmax, and add any unfamiliarity."""
    whole = saving.with_unfamiliarity(model, card)
    names = saving.output_names(card)
    graph = traced(whole)

    def run(batch: Batch) -> Arrays:
        if isinstance(batch, np.ndarray) and len(batch) > FEW:
            outputs = graph(batch)
        else:
            tensors = tf.nest.map_structure(tf.constant, batch)
            outputs = _arrays(onednn.in_pairs(whole, tensors, training=False))
        if scoring.probabilities(model, outputs[0]) is outputs[0]:
            outputs[0] = np.log(np.maximum(outputs[0], 1e-30))
        return dict(zip(names, outputs, strict=False))

    shape = tuple(model.inputs[0].shape[1:]) if len(model.inputs) == 1 else ()
    return Runner(shape, run)


def traced(model: keras.Model) -> Callable[[np.ndarray], list[np.ndarray]]:
    """Make a graph of a model, which runs a large network far faster and in far less memory."""
    graph = onednn.as_graph(partial(onednn.in_pairs, model), tf.TensorSpec(model.inputs[0].shape))
    return lambda batch: _arrays(graph(batch.astype("float32")))


def _arrays(outputs: Nest) -> list[np.ndarray]:
    return [output.numpy() for output in tf.nest.flatten(outputs)]
