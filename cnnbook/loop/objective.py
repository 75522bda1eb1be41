"""A model's loss and metrics on batches of targets, on one replica or on several."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import keras
import numpy as np
import tensorflow as tf

from cnnbook.loop.batches import Arrays, Batch, Nest, Stream, count_rows, take
from cnnbook.loop.checks import check_classes, one_per_position
from cnnbook.runtime import onednn

# Keras's own, its name, or a function of the targets and the outputs.
AnyLoss: TypeAlias = keras.Loss | str | Callable
AnyMetric: TypeAlias = keras.Metric | str | Callable


class Objective:
    """The loss and the metrics of :func:`cnnbook.training.train`, which describes them.

    Parameters
    ----------
    sample
        Inputs and targets, from which to tell whether the targets are class numbers.
    needs_classes
        Refuse targets that are not.
    any_size
        Masks may differ in size from the outputs, because augmentation is still to alter them.
    """

    def __init__(
        self,
        model: keras.Model,
        sample: Batch,
        loss: AnyLoss,
        metrics: Sequence[AnyMetric] | None,
        *,
        needs_classes: bool,
        any_size: bool = False,
    ):
        inputs, targets = sample
        has_builtin = any(map(_is_builtin, tf.nest.flatten([loss, metrics])))
        by_output = tf.nest.is_nested(loss) or isinstance(metrics, dict)
        if by_output or (has_builtin and tf.nest.is_nested(targets)):
            raise ValueError(
                "With several outputs or arrays of labels, write the loss and each metric as a "
                "function of (labels, outputs). It gets all of both."
            )
        self.model, self.loss, self.metrics = model, keras.losses.get(loss), _named_metrics(metrics)
        # A subclassed model has no recorded outputs, and perhaps no weights until it is called.
        outputs = getattr(model, "outputs", None) or model(take(inputs, slice(1)))
        self.shape = tuple(tf.nest.flatten(outputs)[0].shape[1:])
        if any_size:
            self.shape = (*[None] * len(self.shape[:-1]), *self.shape[-1:])
        fits = one_per_position(targets, (None, *self.shape)) and self.shape[-1] > 1
        self.has_classes = needs_classes or (fits and targets.dtype.kind in "iu")
        self.gives_accuracy = self.has_classes and metrics is None
        # A loss of the caller's own may skip pixels that it marks with some other number.
        self.checks_classes = needs_classes or (self.gives_accuracy and targets.ndim == 1)
        self.checked(sample)

    def checked(self, batch: Batch) -> Batch:
        """Return the batch, unless its class numbers do not fit the model."""
        if self.checks_classes:
            check_classes(batch[1], (count_rows(batch[0]), *self.shape))
        return batch

    def score(
        self, batch: Batch, count: tf.Tensor, share: tf.Tensor, *, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Run the model and update the metrics, on one replica's ``share`` of a batch.

        Returns its part of the batch's loss, and the totals that :meth:`report` takes.
        """
        outputs = self.model(batch[0], training=training)
        first = tf.cast(tf.nest.flatten(outputs)[0], tf.float32)
        targets = self._prepared(batch[1], first)
        scored = outputs if tf.nest.is_nested(targets) else first
        is_keras_loss = isinstance(self.loss, keras.Loss) or _is_builtin(self.loss)
        loss = _part_of_loss(self.loss, targets, scored if is_keras_loss else outputs, share)
        if training:
            loss += share * sum(self.model.losses)
        for metric in self.metrics.values():
            metric.update_state(*take((targets, scored), slice(count)))
        hits = valid = tf.zeros(0)
        if self.gives_accuracy:
            guesses = tf.argmax(first, axis=-1, output_type=tf.int32)
            labels = tf.reshape(targets, tf.shape(guesses))
            hits, valid = labels == guesses, (labels >= 0) & (labels < first.shape[-1])
        counts = [tf.reduce_sum(tf.cast(each[:count], tf.float32)) for each in (hits, valid)]
        examples = tf.cast(count, tf.float32)
        return loss, tf.stack([tf.math.divide_no_nan(loss * examples, share), examples, *counts])

    def report(self, totals: np.ndarray) -> dict[str, float]:
        """Give each figure since the last report, from the sum of the totals since then."""
        loss, examples, hits, labels = totals.tolist()
        figures = {"loss": loss / examples}
        if self.gives_accuracy:
            figures["accuracy"] = hits / max(labels, 1)
        for name, metric in self.metrics.items():
            result = metric.result()
            figures |= result if isinstance(result, dict) else {name: result}
            metric.reset_state()
        return {name: np.asarray(value).tolist() for name, value in figures.items()}

    def measurer(
        self, data: Arrays | Stream, strategy: tf.distribute.Strategy | None, *, eager: bool = False
    ) -> Callable[[], dict[str, float]]:
        """Make a function that reports on the data, without training or any weight penalties."""
        self.checked(data.at_hand)

        def score(*part: tf.Tensor) -> tf.Tensor:
            return self.score(*part, training=False)[1]

        def eagerly(batch: Batch) -> tf.Tensor:
            return over_replicas(None, score, tf.nest.map_structure(tf.convert_to_tensor, batch))

        in_graph = onednn.as_graph(partial(over_replicas, strategy, score), data.spec)
        run = eagerly if eager else in_graph
        return lambda: self.report(
            sum((run(self.checked(batch)).numpy() for batch in data.once()), np.zeros(4))
        )

    def _prepared(self, targets: Nest, first: tf.Tensor) -> Nest:
        """Make class numbers int32, and other numbers fit the outputs."""
        if self.has_classes:
            return tf.cast(targets, tf.int32)
        if tf.nest.is_nested(targets):
            return tf.nest.map_structure(
                lambda x: tf.cast(x, tf.float32) if x.dtype.is_floating else x, targets
            )
        # Shaped (batch,) against (batch, 1), they would broadcast to (batch, batch).
        if len(targets.shape) == len(first.shape) - 1 and first.shape[-1] == 1:
            targets = targets[..., None]
        elif len(targets.shape) == len(first.shape) + 1 and targets.shape[-1] == 1:
            targets = targets[..., 0]
        return tf.cast(targets, tf.float32)


def over_replicas(
    strategy: tf.distribute.Strategy | None, function: Callable[..., tf.Tensor], batch: Batch
) -> tf.Tensor:
    """Sum ``function(part, count, share)`` over the replicas, each with its part of the batch."""
    size = tf.shape(tf.nest.flatten(batch)[0])[0]
    replicas = 1 if strategy is None else strategy.num_replicas_in_sync

    def on_replica(batch: Batch, size: tf.Tensor) -> tf.Tensor:
        if replicas == 1:
            return function(batch, size, 1.0)
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        start = replica * size // replicas
        count = (replica + 1) * size // replicas - start
        # A short batch may leave a replica nothing. It then runs one example, with a share of 0.
        rows = start + tf.range(tf.maximum(count, 1))
        part = tf.nest.map_structure(lambda whole: tf.gather(whole, rows), batch)
        return function(part, count, tf.cast(count / size, tf.float32))

    if strategy is None:
        return on_replica(batch, size)
    return strategy.reduce("sum", strategy.run(on_replica, (batch, size)), axis=None)


def _is_builtin(loss_or_metric: object) -> bool:
    module = getattr(loss_or_metric, "__module__", None) or ""
    return isinstance(loss_or_metric, str) or module.startswith("keras.")


def _part_of_loss(loss: keras.Loss, targets: Nest, outputs: Nest, share: tf.Tensor) -> tf.Tensor:
    """Compute what one replica adds to the batch's loss. The optimiser sums their gradients."""
    value = tf.reduce_mean(tf.cast(loss(targets, outputs), tf.float32))
    reduction = loss.reduction if isinstance(loss, keras.Loss) else None
    if reduction == "sum":
        return value * tf.sign(share)
    replicas = tf.distribute.get_strategy().num_replicas_in_sync
    # Keras has divided by the number of replicas, unless it found nothing to take the mean of.
    if replicas > 1 and reduction not in (None, "none") and len(loss.call(targets, outputs).shape):
        value *= replicas
    return value * share


def _named_metrics(metrics: Sequence[AnyMetric] | None) -> dict[str, keras.Metric]:
    """Give each metric as an object, under its name in the history."""
    named: dict[str, keras.Metric] = {}
    for given in tf.nest.flatten(metrics or []):
        metric = _any_accuracy if given in ("accuracy", "acc") else keras.metrics.get(given)
        if not isinstance(metric, keras.Metric):
            name = getattr(getattr(metric, "func", metric), "__name__", type(metric).__name__)
            metric = keras.metrics.MeanMetricWrapper(metric, name=name.strip("<>"))
        name = given if isinstance(given, str) else metric.name
        if name in ("step", "loss", *named):
            raise ValueError(f"The history already has a {name!r}. Rename that metric.")
        metric.reset_state()
        named[name] = metric
    return named


def _any_accuracy(targets: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    if outputs.shape[-1] == 1:
        return keras.metrics.binary_accuracy(targets, outputs)
    if len(targets.shape) == len(outputs.shape) and targets.shape[-1] != 1:
        return keras.metrics.categorical_accuracy(targets, outputs)
    return keras.metrics.sparse_categorical_accuracy(targets, outputs)
