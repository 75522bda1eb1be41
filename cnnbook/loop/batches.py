"""Arrays or a ``tf.data.Dataset``, as batches of inputs and targets in NumPy."""

import math
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

# An array or a tensor, or a list or dict of them, as tf.nest handles. Python has no type for it.
Nest = Any
Batch = tuple[Nest, Nest]


class Arrays:
    """Examples in memory. ``at_hand`` holds all of them, and ``spec`` describes a batch."""

    def __init__(self, inputs: Nest, targets: Nest, batch_size: int):
        inputs = tf.nest.map_structure(np.asarray, inputs)
        self.examples, self.batch_size = count_rows(inputs), batch_size
        # A list is either one target for each example, or an array of them for each output.
        lengths = (np.shape(part)[:1] for part in tf.nest.flatten(targets))
        nested = isinstance(targets, dict) or all(n == (self.examples,) for n in lengths)
        targets = tf.nest.map_structure(np.asarray, targets) if nested else np.asarray(targets)
        if (count := count_rows(targets)) != self.examples:
            raise ValueError(f"There are {count} labels for {self.examples} inputs.")
        self.at_hand = inputs, targets
        self.spec = tf.nest.map_structure(
            lambda array: tf.TensorSpec((None, *array.shape[1:]), array.dtype), self.at_hand
        )

    def count(self) -> int:
        """Count the batches in an epoch."""
        return math.ceil(self.examples / self.batch_size)

    def once(self) -> Iterator[Batch]:
        """Give each example once, in order."""
        return in_order(self.at_hand, self.batch_size)

    def forever(self, seed: int) -> Iterator[Batch]:
        """Give full batches without end, in a new order for each epoch."""
        generator = np.random.default_rng(seed)
        queue = np.zeros(0, int)
        while True:
            while len(queue) < self.batch_size:
                queue = np.concatenate([queue, generator.permutation(self.examples)])
            yield take(self.at_hand, queue[: self.batch_size])
            queue = queue[self.batch_size :]


class Stream:
    """A dataset, read a batch at a time, in its own order. ``at_hand`` holds the first batch."""

    batch_size = None  # Each batch has its own.

    def __init__(self, dataset: tf.data.Dataset, model: keras.Model, batch_size: int):
        if not (isinstance(dataset.element_spec, tuple) and len(dataset.element_spec) == 2):
            raise ValueError(
                f"A dataset must give (inputs, labels) pairs, not {dataset.element_spec}."
            )
        takes, gets = getattr(model, "inputs", None), tf.nest.flatten(dataset.element_spec[0])
        if takes and gets[0].shape.rank == len(takes[0].shape) - 1:
            dataset = dataset.batch(batch_size)
        self.dataset = dataset
        self.at_hand = next(self.once())

        def with_rank(spec: tf.TensorSpec, array: np.ndarray) -> tf.TensorSpec:
            known = spec.shape.rank is not None  # It is not, after tf.numpy_function.
            return spec if known else tf.TensorSpec((None, *array.shape[1:]), spec.dtype)

        self.spec = tf.nest.map_structure(with_rank, dataset.element_spec, self.at_hand)

    def count(self) -> int:
        """Count the batches in an epoch, by reading through them if there is no other way."""
        if (count := int(self.dataset.cardinality())) == tf.data.INFINITE_CARDINALITY:
            raise ValueError(
                "The dataset repeats without end. Cut it with take(), or to train on it, "
                "pass steps_per_epoch."
            )
        return count if count > 0 else sum(1 for _ in self.once())

    def once(self) -> Iterator[Batch]:
        """Give each batch once."""
        batch = None
        for batch in self.dataset.as_numpy_iterator():
            yield batch
        if batch is None:
            raise ValueError("The dataset is empty, or can be read only once.")

    def forever(self, seed: int) -> Iterator[Batch]:
        """Start the dataset again each time that it ends. It has its own seed."""
        while True:
            yield from self.once()


def batches_of(
    model: keras.Model, batch_size: int, inputs: Nest, labels: Nest = None
) -> Arrays | Stream:
    """Wrap arrays with their labels, or a dataset."""
    if isinstance(inputs, Arrays):
        return inputs
    if isinstance(inputs, tf.data.Dataset) != (labels is None):
        raise ValueError("Arrays of inputs need labels, and a dataset brings its own labels.")
    if labels is None:
        return Stream(inputs, model, batch_size)
    return Arrays(inputs, labels, batch_size)


def in_order(arrays: Nest, batch_size: int) -> Iterator[Nest]:
    """Cut each array in a structure into batches, of which the last may be short."""
    for start in range(0, count_rows(arrays), batch_size):
        yield take(arrays, slice(start, start + batch_size))


def count_rows(arrays: Nest) -> int:
    """Find the number of rows that all the arrays in a structure have."""
    lengths = {len(array) for array in tf.nest.flatten(arrays) if np.ndim(array)}
    if len(lengths) != 1 or lengths == {0}:
        raise ValueError(
            f"Expected arrays with the same number of rows, above 0, but got {sorted(lengths)}."
        )
    return lengths.pop()


def take(arrays: Nest, rows: np.ndarray | slice) -> Nest:
    """Take the same rows from each array in a structure."""
    return tf.nest.map_structure(lambda array: array[rows], arrays)
