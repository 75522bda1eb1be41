"""Logit adjustment (Menon and others, 2021): answer a rare class as readily as a common one.

Weighting its examples is not enough, since a model that fits every training example ignores
weights. The adjustment decides only the answer, so the probabilities stay true.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

# Classes that differ in size by less than this factor are left alone.
RARE = 1.5


def shortfalls(labels: np.ndarray) -> np.ndarray:
    """Give the factor by which each class falls short of the others' mean size.

    Examples
    --------
    >>> shortfalls(np.repeat([0, 1], [95, 5])).tolist()
    [1.0, 19.0]
    """
    sizes = np.bincount(labels)
    others_mean = (sizes.sum() - sizes) / (len(sizes) - 1)
    factors = np.maximum(others_mean / sizes, 1)
    return factors if factors.max() >= RARE else np.ones(len(sizes))


def logit_adjustment(
    labels: np.ndarray, rows: np.ndarray, logits: np.ndarray
) -> list[float] | None:
    """Give what to add to a model's logits, or None if no class is rare.

    For true probabilities that is the log of the shortfalls. It is scaled to suit the model, by
    its ``logits`` for some ``rows`` of the training ``labels`` that it was not fitted to.
    """
    factors, truths = shortfalls(labels), labels[rows]
    if factors.max() == 1:
        return None
    adjustment = np.log(factors)
    if not adjustment[truths].any():
        return adjustment.tolist()

    def balanced_loss(scale: float) -> float:
        logs = log_softmax(logits + scale * adjustment, axis=1)
        return -float(np.average(logs[np.arange(len(truths)), truths], weights=factors[truths]))

    return (minimize_scalar(balanced_loss, bounds=(0, 3)).x * adjustment).tolist()
