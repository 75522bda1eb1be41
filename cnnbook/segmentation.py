"""Train and score a network that gives a class to every pixel."""

from collections.abc import Sequence

import keras
import numpy as np

from cnnbook.loop.crops import IGNORE, shuffled_batches
from cnnbook.optimizers import FusedAdam, warmup_cosine


def train(
    model: keras.Model,
    inputs: Sequence[np.ndarray],
    masks: np.ndarray,
    *,
    steps: int,
    batch_size: int = 4,
    learning_rate: float = 0.01,
    seed: int = 0,
) -> None:
    """Train with Adam and each pixel's cross-entropy, for a number of steps.

    Parameters
    ----------
    model
        Gives logits shaped (batch, height, width, classes).
    inputs
        One array for each of the model's inputs: pictures, or a frozen encoder's feature maps.
    masks
        Class numbers shaped (count, height, width). Pixels of 255 are ignored.
    steps
        The number of updates, however many examples there are.
    batch_size, learning_rate, seed
        The examples per step, the schedule's highest rate, and the seed of the shuffling.
    """
    model.compile(
        FusedAdam(warmup_cosine(learning_rate, steps)),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=IGNORE),
    )
    batches = shuffled_batches(inputs, [masks], steps=steps, batch_size=batch_size, seed=seed)
    model.fit(batches, steps_per_epoch=steps, shuffle=False, verbose=0)


def pixel_confusion(masks: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Count pixels by true class (rows) and predicted class, except where the mask is 255."""
    known = masks != IGNORE
    cells = masks[known].astype("int64") * classes + predicted[known]
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def class_iou(confusion: np.ndarray) -> np.ndarray:
    """Give each class's intersection over union: NaN if it is neither present nor predicted.

    Examples
    --------
    >>> class_iou(pixel_confusion(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1]), 3)).round(2)
    array([0.5 , 0.67,  nan])
    """
    both = np.diag(confusion)
    either = confusion.sum(axis=0) + confusion.sum(axis=1) - both
    return both / np.where(either, either, np.nan)
