"""Batches that spend a run's time on the examples that the model has not yet learnt."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from cnnbook.loop.batches import Arrays, Batch, Nest, take
from cnnbook.scoring import cross_entropy


class HardestFirst(Arrays):
    """Examples in rounds, each of which takes those whose loss was highest when last seen.

    An example that has not been seen counts as the hardest, so the first rounds cover all the data.
    Give this to :func:`cnnbook.training.train` as its inputs, with :meth:`loss` as its loss. What
    that function calls an epoch is then one round.

    Parameters
    ----------
    inputs, labels
        One example per row, and their class numbers.
    share
        How much of the data one round takes.
    """

    def __init__(self, inputs: Nest, labels: np.ndarray, *, share: float, batch_size: int):
        if not 0 < share <= 1:
            raise ValueError(f"share must be above 0 and at most 1, not {share}.")
        super().__init__(inputs, (labels, np.arange(len(labels))), batch_size)
        self.share, self.losses = share, np.full(len(labels), np.inf)

    def count(self) -> int:
        """Count the batches in a round."""
        return max(round(self.share * self.examples / self.batch_size), 1)

    def forever(self, seed: int) -> Iterator[Batch]:
        """Give full batches without end."""
        generator = np.random.default_rng(seed)
        while True:
            order = generator.permutation(self.examples)  # It settles ties.
            ranked = order[np.argsort(-self.losses[order], kind="stable")]
            chosen = np.resize(ranked, self.count() * self.batch_size)
            for rows in generator.permutation(chosen).reshape(-1, self.batch_size):
                yield take(self.at_hand, rows)

    def loss(self, targets: Nest, outputs: tf.Tensor, *, smoothing: float = 0) -> tf.Tensor:
        """Compute the cross-entropy of a batch, and note each example's, without smoothing."""
        labels, rows = targets
        noted = [rows, tf.stop_gradient(cross_entropy(labels, outputs))]
        if (replica := tf.distribute.get_replica_context()).num_replicas_in_sync > 1:
            noted = replica.all_gather(noted, axis=0)  # All workers must choose the same rows.
        tf.numpy_function(self.losses.put, noted, [])
        return cross_entropy(labels, outputs, smoothing=smoothing)
