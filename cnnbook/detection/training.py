"""A detector's two losses, and its training on stored feature maps."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import KerasTensor, ops

from cnnbook.loop.crops import shuffled_batches
from cnnbook.optimizers import FusedAdam, warmup_cosine


def heatmap_loss(heatmaps: KerasTensor, logits: KerasTensor) -> KerasTensor:
    """The quality focal loss: each cell's cross-entropy, times the square of its error."""
    entropy = ops.binary_crossentropy(heatmaps, logits, from_logits=True)
    error = heatmaps - ops.sigmoid(logits)
    return ops.sum(error**2 * entropy) / (ops.sum(heatmaps) + 1)


def box_loss(box_maps: KerasTensor, predicted: KerasTensor) -> KerasTensor:
    """The weighted mean of the box numbers' absolute errors, which are relative to a box's size."""
    errors = ops.sum(ops.abs(box_maps[..., :4] - predicted), axis=-1)
    weights = box_maps[..., 4]
    return ops.sum(weights * errors) / (ops.sum(weights) + 1)


def train(
    head: keras.Model,
    features: Sequence[np.ndarray],
    targets: Sequence[np.ndarray],
    *,
    steps: int,
    seed: int = 0,
) -> None:
    """Train a :func:`cnnbook.models.detection_head` with Adam, in batches of 8.

    Parameters
    ----------
    head
        It is compiled and trained in place.
    features
        A frozen backbone's feature maps of all the pictures: one array for each input.
    targets
        The heatmaps and the box maps of :func:`make_targets`, each stacked over the pictures.
    steps, seed
        The number of updates, however many pictures there are, and the seed of the shuffling.
    """
    optimizer = FusedAdam(warmup_cosine(0.01, steps))
    head.compile(optimizer, loss=[heatmap_loss, box_loss], loss_weights=[1, 0.5])
    batches = shuffled_batches(features, targets, steps=steps, batch_size=8, seed=seed)
    head.fit(batches, steps_per_epoch=steps, shuffle=False, verbose=0)
