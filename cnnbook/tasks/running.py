"""Run a Keras model for :mod:`cnnbook.tasks.answers`."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from cnnbook import saving, scoring
from cnnbook.runtime import onednn
from cnnbook.tasks.answers import Runner

# Tracing a graph takes about a second, which only more pictures than this pay back.
FEW = 8


def runner(model: keras.Model, card: saving.Card | None = None) -> Runner:
    """Wrap a model that ends in logits or in a softmax. A ``card`` adds the unfamiliarity."""
    whole = model if card is None else saving.with_unfamiliarity(model, card)
    graph = traced(whole)

    def run(batch: Any) -> list[np.ndarray]:
        if isinstance(batch, np.ndarray) and len(batch) > FEW:
            outputs = graph(batch)
        else:
            outputs = _arrays(whole(tf.nest.map_structure(tf.constant, batch), training=False))
        if scoring.probabilities(model, outputs[0]) is outputs[0]:
            outputs[0] = np.log(np.maximum(outputs[0], 1e-30))
        return outputs

    return Runner(tuple(model.inputs[0].shape[1:]) if len(model.inputs) == 1 else (), run)


def traced(model: keras.Model) -> Callable[[np.ndarray], list[np.ndarray]]:
    """Make a graph of a model, which runs a large network far faster and in far less memory."""
    graph = onednn.as_graph(model, tf.TensorSpec(model.inputs[0].shape))
    return lambda batch: _arrays(graph(batch.astype("float32")))


def _arrays(outputs: Any) -> list[np.ndarray]:
    return [output.numpy() for output in tf.nest.flatten(outputs)]
