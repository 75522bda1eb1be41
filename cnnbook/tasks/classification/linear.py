"""Logistic regression as a model's last layer. It has no learning rate to get wrong."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

Features: TypeAlias = np.ndarray | csr_matrix

FOLDS = 5
# Folds are scored until the smallest class has this many examples among them, or all have this.
ENOUGH_OF_A_CLASS, ENOUGH_IN_ALL = 50, 10_000


@contextmanager
def stopping_early() -> Iterator[None]:
    """Hide scikit-learn's warning that a fit has not converged, where that is meant."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield


def fit(
    regression: LogisticRegression, features: Features, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit scikit-learn's model, and give a kernel shaped (features, classes) and a bias."""
    regression.fit(features, labels)
    kernel, bias = regression.coef_.T, regression.intercept_
    if len(bias) == 1:  # For two classes, it gives only the difference between their logits.
        return kernel * [-0.5, 0.5], bias * [-0.5, 0.5]
    return kernel, bias


def make_folds(labels: np.ndarray, groups: np.ndarray, count: int) -> list[np.ndarray]:
    """Give the rows of each fold. Groups stay whole, and each class's first is in no fold.

    So every class is always trained on, which scikit-learn's splitters do not promise.
    """
    number = np.unique(groups, return_inverse=True)[1]
    fold = np.random.default_rng(0).permutation(number.max() + 1)[number] % count
    first_rows = np.unique(labels, return_index=True)[1]
    fold[np.isin(groups, groups[first_rows])] = count
    return [np.flatnonzero(fold == each) for each in range(count)]


def enough_folds(labels: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    """Give as many of five folds as it takes to judge the smallest class."""
    smallest = np.bincount(labels).min()
    share = min(ENOUGH_OF_A_CLASS / smallest, ENOUGH_IN_ALL / len(labels), 1)
    return make_folds(labels, groups, FOLDS)[: int(np.ceil(FOLDS * share))]


def out_of_fold_logits(
    regression: LogisticRegression, features: Features, labels: np.ndarray, folds: list[np.ndarray]
) -> np.ndarray:
    """Give the logits of each fold's rows in turn, from a fit to all the other rows."""
    logits = [np.zeros((0, labels.max() + 1))]
    for fold in filter(len, folds):
        rest = np.delete(np.arange(len(labels)), fold)
        kernel, bias = fit(regression, features[rest], labels[rest])
        logits.append(features[fold] @ kernel + bias)
    return np.concatenate(logits)
