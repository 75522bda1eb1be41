"""The package's one training loop, for any Keras model and loss, on one device or many."""

import inspect
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice

import keras
import numpy as np
import tensorflow as tf
from keras.optimizers import LossScaleOptimizer
from tqdm import tqdm

from cnnbook.loop.batches import Arrays, Batch, Nest, Stream, batches_of, take
from cnnbook.loop.checks import check_counts, check_positive
from cnnbook.loop.objective import AnyLoss, AnyMetric, Objective, over_replicas
from cnnbook.optimizers import FusedAdam, KernelMuon, warmup_cosine
from cnnbook.runtime import onednn
from cnnbook.scoring import cross_entropy

History = dict[str, list[float]]

# Steps between returns to Python: enough to hide its overhead, few enough for Ctrl-C to work.
STEPS_PER_CALL = 32


def train(
    model: keras.Model,
    inputs: Nest,
    labels: Nest = None,
    *,
    epochs: float = 1,
    batch_size: int = 128,
    learning_rate: float = 3e-3,
    optimizer: keras.optimizers.Optimizer | None = None,
    loss: AnyLoss = cross_entropy,
    metrics: Sequence[AnyMetric] | None = None,
    augment: Callable[..., Nest] | None = None,
    validation: Batch | tf.data.Dataset | None = None,
    steps_per_epoch: int | None = None,
    report_every: int | None = None,
    on_report: Callable[[History], bool | None] | None = None,
    progress: bool = False,
    seed: int = 0,
) -> History:
    """Train a model in place. By default it is a classifier, of examples or of pixels.

    A model built under ``strategy.scope()`` and trained there runs on all of the strategy's
    replicas. Each worker passes the same data and seed, and takes its share of every batch.
    Make any metric objects in that scope too.

    Parameters
    ----------
    model
        For the default loss, it gives logits or softmax probabilities, with classes on the last
        axis. Of several outputs, the first is the one scored against a single array of labels.
    inputs
        An array with one example per row, or a list or dict of such arrays. Every batch is full:
        one that reaches the end of an epoch is topped up from the next.

        Or a ``tf.data.Dataset`` of (inputs, labels), which is read a batch at a time, in its own
        order and with its own batch sizes. If its length is unknown and ``steps_per_epoch`` is not
        given, it is first read through once, to count.
    labels
        For the default loss, class numbers from 0, shaped (examples,) or (examples, height, width).
        For another loss, targets of any shape, or a list or dict of them.
    epochs
        Passes over the data, which need not be whole.
    batch_size
        Examples per step, over all replicas together. A dataset that is batched keeps its own.
    learning_rate
        The peak of the default optimiser, which is Adam (0.8, 0.95) with a warm-up and a cosine
        decay.
    optimizer
        Any Keras optimiser, in place of the default. It brings its own learning rate.
    loss
        A Keras loss or its name. Or a function ``loss(labels, outputs)``, whose values are
        averaged. It gets all of both, so it also serves for several outputs or arrays of labels.
    metrics
        A list of Keras metrics, their names, or functions ``metric(labels, outputs)``. They score
        the first output. With a list or dict of labels they must be your own, and get all of both.
        The default is accuracy for class numbers, and otherwise none.
    augment
        Alters each training batch, with TensorFlow ops. It is either ``augment(inputs)``, or
        ``augment(inputs, targets)`` and returns both. The second form is used if it needs two
        arguments or its second is named ``targets``, as in :mod:`cnnbook.augmentation`.
    validation
        Inputs and labels, or a dataset, scored at each report.
    steps_per_epoch
        The length of an epoch, in place of the data's own. A dataset without end needs it.
    report_every
        Steps between reports. The default is one epoch. The last step always reports.
    on_report
        Called with the history after each report. Training stops if it returns True.
    progress
        Show a progress bar, if stderr is a terminal.
    seed
        Decides the order of the examples in arrays.

    Returns
    -------
    History
        One value per report under ``step``, ``loss`` and each metric's name, for the steps since
        the last report. Validation adds ``val_loss``, without weight penalties, and so on.

    Raises
    ------
    ValueError
        If the labels do not fit the inputs or the model. No weight has changed by then, unless the
        fault is in a later batch of a dataset.
    FloatingPointError
        If the loss stops being finite.

    Examples
    --------
    >>> from cnnbook import datasets, models
    >>> digits, _ = datasets.small_digits()
    >>> history = train(models.basic_cnn(), *digits, epochs=10, batch_size=32)
    >>> history["accuracy"][-1] > 0.9
    True

    A regression, from a dataset:

    >>> x = np.linspace(-1, 1, 50)[:, None]
    >>> data = tf.data.Dataset.from_tensor_slices((x, 2 * x)).shuffle(50).batch(8)
    >>> line = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    >>> history = train(line, data, epochs=20, learning_rate=0.2, loss="mse", metrics=["mae"])
    >>> history["mae"][-1] < 0.01
    True
    """
    check_positive(epochs=epochs)
    check_counts(batch_size=batch_size, steps_per_epoch=steps_per_epoch, report_every=report_every)
    data = batches_of(model, batch_size, inputs, labels)
    is_default = getattr(loss, "func", loss) is cross_entropy
    objective = Objective(
        model, data.at_hand, loss, metrics, needs_classes=is_default, any_size=augment is not None
    )
    if validation is not None:
        parts = [validation] if isinstance(validation, tf.data.Dataset) else validation
        held_out = batches_of(model, batch_size, *parts)
        held_out.count()  # It refuses a dataset without end.
        validate = objective.measurer(held_out, tf.distribute.get_strategy())

    steps_per_epoch = steps_per_epoch or data.count()
    steps, report_every = count_steps(steps_per_epoch, epochs, 1), report_every or steps_per_epoch
    if optimizer is None:
        check_positive(learning_rate=learning_rate)
        optimizer = FusedAdam(warmup_cosine(learning_rate, steps), beta_1=0.8, beta_2=0.95)
    run_steps = _compile_steps(objective, optimizer, augment, data)
    batches = data.forever(seed)
    # A dataset's batches may differ in shape, and a stack of them may not fit in memory.
    per_call = STEPS_PER_CALL if data.batch_size else 1

    history: History = defaultdict(list)
    with tqdm(total=steps, unit="step", leave=False, disable=None if progress else True) as bar:
        for first in range(0, steps, report_every):
            last = min(first + report_every, steps)
            totals = np.zeros(4)
            for step in range(first, last, per_call):
                some = list(islice(batches, min(per_call, last - step)))
                objective.checked(some[0])
                totals += run_steps(tf.nest.map_structure(lambda *b: np.stack(b), *some)).numpy()
                if not np.isfinite(totals).all():
                    raise FloatingPointError(
                        f"The loss stopped being finite by step {step + len(some)}. "
                        "Lower the learning rate, and look for NaN or huge values in the inputs."
                    )
                bar.update(len(some))
            report = {"step": last} | objective.report(totals)
            if validation is not None:
                report |= {f"val_{name}": value for name, value in validate().items()}
            for name, value in report.items():
                history[name].append(value)
            if on_report is not None and on_report(history):
                break
    return dict(history)


def count_steps(examples: int, epochs: float, batch_size: int) -> int:
    """Count the steps that :func:`train` takes, as a learning-rate schedule needs to know.

    Examples
    --------
    >>> count_steps(60_000, 2, 128)
    938
    """
    check_positive(examples=examples, epochs=epochs, batch_size=batch_size)
    return max(math.ceil(round(epochs * math.ceil(examples / batch_size), 6)), 1)


def _compile_steps(
    objective: Objective,
    optimizer: keras.optimizers.Optimizer,
    augment: Callable[..., Nest] | None,
    data: Arrays | Stream,
) -> Callable[[Batch], tf.Tensor]:
    """Make one graph that trains on a stack of batches, and sums the objective's totals."""
    model, strategy = objective.model, tf.distribute.get_strategy()
    replicas, variables = strategy.num_replicas_in_sync, model.trainable_variables
    if isinstance(optimizer, KernelMuon):
        optimizer.read_layers(model)
    if model.compute_dtype == "float16" and not isinstance(optimizer, LossScaleOptimizer):
        optimizer = LossScaleOptimizer(optimizer)  # as fit does, lest small gradients round to 0
    if not optimizer.built:
        optimizer.build(variables)

    def augmented(batch: Batch) -> Batch:
        if augment is None:
            return batch
        return augment(*batch) if _takes_targets(augment) else (augment(batch[0]), batch[1])

    def step(batch: Batch, count: tf.Tensor, share: tf.Tensor) -> tf.Tensor:
        batch = augmented(batch)
        with tf.GradientTape() as tape:
            loss, totals = objective.score(batch, count, share, training=True)
            scaled_loss = optimizer.scale_loss(loss)
        gradients = tape.gradient(scaled_loss, [variable.value for variable in variables])
        if replicas > 1 and isinstance(optimizer, LossScaleOptimizer):
            # It looks for overflow before it sums, and all the replicas must skip the same steps.
            gradients = tf.distribute.get_replica_context().all_reduce("mean", gradients)
        optimizer.apply(gradients, variables)
        return totals

    def run_steps(stack: Batch) -> tf.Tensor:
        def body(index: tf.Tensor, totals: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return index + 1, totals + over_replicas(strategy, step, take(stack, index))

        count = tf.shape(tf.nest.flatten(stack)[0])[0]
        return tf.while_loop(
            lambda index, _: index < count, body, (0, tf.zeros(4)), parallel_iterations=1
        )[1]

    if replicas > 1 and objective.metrics:
        # Some metrics make their variables on first use, which replicas cannot do in a graph.
        one = tf.nest.map_structure(tf.constant, take(data.at_hand, slice(1)))
        with keras.StatelessScope():
            objective.score(augmented(one), 1, 1.0, training=False)
    signature = tf.nest.map_structure(
        lambda s: tf.TensorSpec((None, data.batch_size or s.shape[0], *s.shape[1:]), s.dtype),
        data.spec,
    )
    return onednn.as_graph(run_steps, signature, axis=1)


def _takes_targets(augment: Callable[..., Nest]) -> bool:
    return any(
        second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
        and (second.default is second.empty or second.name == "targets")
        for second in list(inspect.signature(augment).parameters.values())[1:2]
    )
