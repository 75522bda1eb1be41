"""Losses, predictions and accuracy, the same for a model that ends in logits or in a softmax."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from cnnbook.loop.batches import Arrays, Nest, in_order, take
from cnnbook.loop.checks import check_classes, check_counts
from cnnbook.loop.objective import Objective
from cnnbook.runtime import onednn

Loss = Callable[[tf.Tensor, Nest], tf.Tensor]

# The TensorFlow ops that hand values on, that give probabilities, and that end a layer of logits.
_PASSING = ("Identity", "Reshape", "Squeeze", "ExpandDims", "Cast", "EnsureShape")
_SQUASHING = ("Softmax", "Sigmoid")
_WEIGHTED = ("BiasAdd", "MatMul", "Conv2D")


def logits(outputs: tf.Tensor, *, from_logits: bool | None = None) -> tf.Tensor:
    """Give float32 logits for a model's outputs, whether those are logits or probabilities.

    In a graph, the op that made the outputs tells which they are, and a softmax's own input is
    returned, so nothing is lost where it saturates. Reshaping, dropout and nesting make no
    difference. Other numbers are probabilities if each row is non-negative and sums to 1.

    Parameters
    ----------
    outputs
        Shaped (..., classes).
    from_logits
        True for logits and False for probabilities. The default is to tell as above.

    Examples
    --------
    >>> logits([[2.0, -1.0]]).numpy(), logits([[0.5, 0.5]]).numpy().round(2)
    (array([[ 2., -1.]], dtype=float32), array([[-0.69, -0.69]], dtype=float32))
    """
    outputs = tf.convert_to_tensor(outputs)
    values, (kind, source) = tf.cast(outputs, tf.float32), _origin(outputs)
    if from_logits or (from_logits is None and kind in _WEIGHTED):
        return values
    if kind in _SQUASHING:
        return tf.reshape(tf.cast(source, tf.float32), tf.shape(values))
    logs = tf.math.log(tf.maximum(values, np.finfo("float32").tiny))
    return tf.where(from_logits is False or _sum_to_one(outputs), logs, values)


def probabilities(model: keras.Model, outputs: np.ndarray) -> np.ndarray:
    """Turn what :func:`predict` gave into probabilities, for a model with or without a softmax."""
    if ((outputs >= 0) & (outputs <= 1)).all():
        kind = None
        if inputs := getattr(model, "inputs", None):
            graph = tf.function(keras.Function(inputs, model.outputs).call, autograph=False)
            specs = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in inputs]
            kind, _ = _origin(graph.get_concrete_function(specs).outputs[0])
        if kind in _SQUASHING or (kind not in _WEIGHTED and _sum_to_one(outputs)):
            return outputs
    return tf.nn.softmax(outputs).numpy()


def cross_entropy(
    labels: tf.Tensor,
    outputs: tf.Tensor,
    *,
    smoothing: float = 0.0,
    from_logits: bool | None = None,
) -> tf.Tensor:
    """Compute the cross-entropy of each example, or of each pixel.

    Parameters
    ----------
    labels
        Class numbers, shaped (batch,), or (batch, height, width) for masks.
    outputs
        Logits or probabilities, with one more axis, of classes. Of several outputs, the first is
        used.
    smoothing
        Share of each target that is spread evenly over all classes.
    from_logits
        As for :func:`logits`.

    Examples
    --------
    >>> round(float(cross_entropy([3], tf.zeros((1, 10)))[0]), 3)
    2.303
    """
    if not 0 <= smoothing <= 1:
        raise ValueError(f"smoothing must be from 0 to 1, not {smoothing}.")
    outputs = tf.convert_to_tensor(tf.nest.flatten(outputs)[0])
    labels, classes = tf.cast(labels, tf.int32), outputs.shape[-1]
    if len(labels.shape) == len(outputs.shape):
        labels = tf.squeeze(labels, axis=-1)
    labels.shape.assert_is_compatible_with(outputs.shape[:-1])
    # one_hot would give a label out of range a loss of 0. On a CPU, this raises for it. On a GPU
    # or under XLA it gives another class, and the loss is then made NaN.
    known = tf.gather(tf.range(classes), labels)
    floor = smoothing / classes
    targets = tf.one_hot(known, classes, 1.0 - smoothing + floor, floor)
    log_probabilities = tf.nn.log_softmax(logits(outputs, from_logits=from_logits))
    losses = tf.where(known == labels, -tf.reduce_sum(targets * log_probabilities, axis=-1), np.nan)
    if tf.executing_eagerly() and not from_logits and _sum_to_one(outputs):
        # Where a probability has rounded to 0, only Keras can still reach its own softmax's input.
        theirs = keras.ops.categorical_crossentropy(tf.cast(targets, outputs.dtype), outputs)
        return tf.maximum(tf.cast(theirs, tf.float32), losses)
    return losses


def predict(model: keras.Model, inputs: Nest, *, batch_size: int = 256) -> np.ndarray:
    """Run a model over inputs in batches, without the set-up time of ``model.predict``.

    Returns
    -------
    numpy.ndarray
        The model's first output, with one row per example.
    """
    check_counts(batch_size=batch_size)
    outputs = []
    for batch in in_order(inputs, batch_size):
        batch = tf.nest.map_structure(tf.convert_to_tensor, batch)
        outputs.append(tf.nest.flatten(onednn.in_pairs(model, batch, training=False))[0])
    return np.concatenate(outputs)


def accuracy(model: keras.Model, inputs: Nest, labels: np.ndarray) -> float:
    """Compute the share of examples, or of pixels, whose largest output is at their label."""
    outputs, labels = predict(model, inputs), np.asarray(labels)
    check_classes(labels, outputs.shape)
    return float(np.mean(outputs.argmax(axis=-1).reshape(labels.shape) == labels))


def evaluate(
    model: keras.Model, inputs: Nest, labels: np.ndarray, *, loss: Loss = cross_entropy
) -> tuple[float, float]:
    """Compute a classifier's mean loss, without any weight penalties, and its accuracy."""
    data = Arrays(inputs, labels, 256)
    objective = Objective(model, data.at_hand, loss, None, needs_classes=True)
    # Only a graph shows a softmax's input, but a graph refuses NumPy in a loss, and some names.
    sample = predict(model, take(data.at_hand[0], slice(2)))
    needs_graph = (
        getattr(loss, "func", loss) is cross_entropy and 0 <= sample.min() <= sample.max() <= 1
    )
    figures = objective.measurer(data, strategy=None, eager=not needs_graph)()
    return figures["loss"], figures["accuracy"]


def _origin(tensor: tf.Tensor) -> tuple[str | None, tf.Tensor]:
    """Find the kind of op that computed a graph's tensor, and that op's first input."""
    while tf.is_symbolic_tensor(tensor) and (op := tensor.op).inputs:
        if op.type in _PASSING:
            tensor = op.inputs[0]
        elif op.type == "SelectV2" and op.name.endswith("dropout/SelectV2"):
            tensor = op.inputs[1].op.inputs[0]  # Dropout scales, and then selects.
        else:
            return op.type, op.inputs[0]
    return None, None


def _sum_to_one(outputs: tf.Tensor) -> tf.Tensor:
    rounding = 2e-2 if tf.as_dtype(outputs.dtype).size < 4 else 1e-5
    outputs = tf.cast(outputs, tf.float32)
    gaps = abs(tf.reduce_sum(outputs, axis=-1) - 1)
    return tf.reduce_all(outputs >= 0) & tf.reduce_all(gaps < rounding)
