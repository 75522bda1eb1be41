"""Scale logits so that answers given with a confidence of 80% are right 80% of the time.

This is temperature scaling (Guo and others, 2017). The factor, 1 / temperature, goes into the
weights of the last layer, so it holds in every runtime. It changes no answer.
"""

import keras
import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

LIMITS = 0.01, 20.0


def factor(logits: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None) -> float:
    """Find the factor for ``logits`` of validation examples. Copies have equal ``groups``.

    Examples
    --------
    Eight right answers out of eight do not prove that a model is always right:

    >>> logits = np.tile([5.0, 0.0], (8, 1))
    >>> np.exp(log_softmax(factor(logits, np.zeros(8, int)) * logits[0])).round(2).tolist()
    [0.9, 0.1]
    """
    if not len(labels):
        return 1.0
    count = len(labels if groups is None else np.unique(groups))
    logits, rows = logits.astype("float64"), np.arange(len(labels))
    others = logits.copy()
    others[rows, labels] = -np.inf
    # As in Laplace's rule of succession, a little of each target goes to the label's nearest rival.
    rivals, doubt = others.argmax(axis=1), 1 / (count + 2)

    def loss(log_factor: float) -> float:
        logs = log_softmax(np.exp(log_factor) * logits, axis=1)
        return -float(np.mean((1 - doubt) * logs[rows, labels] + doubt * logs[rows, rivals]))

    return float(np.exp(minimize_scalar(loss, bounds=np.log(LIMITS)).x))


def scale(model: keras.Model, by: float) -> None:
    """Multiply the logits of a model that ends in a dense layer."""
    last = model.layers[-1]
    last.set_weights([by * weight for weight in last.get_weights()])


def error(probabilities: np.ndarray, labels: np.ndarray, *, bins: int = 10) -> float:
    """Give the expected calibration error: the mean gap between confidence and accuracy.

    Examples
    --------
    >>> error(np.array([[0.75, 0.25], [0.75, 0.25]]), np.array([0, 1]))
    0.25
    """
    confidences = probabilities.max(axis=1)
    gaps = confidences - (probabilities.argmax(axis=1) == labels)
    places = np.minimum(confidences * bins, bins - 1).astype(int)
    return float(abs(np.bincount(places, gaps)).sum() / len(labels))
