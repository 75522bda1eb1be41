"""Predict each example from all the others, cheaply, to find the labels that do not fit.

A model agrees with the labels that it was trained on, right or wrong. So each fold is predicted by
a linear model that was fitted to the other folds, as in confident learning (Northcutt and others).
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import normalize

from cnnbook import text
from cnnbook.files.dataset import Dataset, Pictures
from cnnbook.files.folders import read_batches
from cnnbook.files.pictures import read_square
from cnnbook.tasks.classification import calibration

MAX_WEIGHTS = 10_000_000
MAX_CHARACTERS = 3_000
SIDE, DIRECTIONS = 32, 8


def out_of_fold(
    dataset: Dataset, groups: np.ndarray, features: np.ndarray | None = None
) -> np.ndarray:
    """Give probabilities shaped (examples, classes). Copies stay in one fold."""
    labels, classes = np.array(dataset.labels), len(dataset.class_names)
    if dataset.kind == "text":
        inputs = _words(dataset.inputs, classes)
    else:
        features = _edges(dataset) if features is None else features
        inputs = normalize(features - features.mean(axis=0))
    number = np.unique(groups, return_inverse=True)[1]
    count = 10 if len(labels) < 2_000 else 4
    folds = PredefinedSplit(np.random.default_rng(0).permutation(number.max() + 1)[number] % count)
    targets = np.eye(classes, dtype="float32")[labels]
    # Least squares is many times quicker than logistic regression, and heeds wrong labels less.
    logits = 10 * cross_val_predict(Ridge(alpha=1, tol=1e-2), inputs, targets, cv=folds)
    return softmax(calibration.factor(logits, labels, groups) * logits, axis=1)


def _words(texts: list[str], classes: int) -> csr_matrix:
    def grams(string: str) -> list[str]:
        words, stems, _, pairs, *_ = text.ngrams(text.tokenize(string[:MAX_CHARACTERS]))
        return ["", *words, *stems, *pairs]

    most = MAX_WEIGHTS // classes
    options = {"binary": True, "min_df": 2, "max_features": most, "dtype": np.float32}
    return TfidfVectorizer(analyzer=grams, **options).fit_transform(texts)


def _edges(dataset: Pictures) -> np.ndarray:
    """Describe each picture by its colours, and by how much edge runs which way where."""
    parts = []
    read = partial(read_square, side=SIDE, sensor_bits=dataset.sensor_bits)
    for batch in read_batches(read, dataset.inputs, progress=False):
        pixels = np.array(batch, "float32") / 255
        down, across = np.gradient(pixels.mean(axis=-1, keepdims=True), axis=(1, 2))
        angles = np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False, dtype="float32")
        edges = np.maximum(down * np.sin(angles) + across * np.cos(angles), 0) ** 2
        pooled = [_pool(edges, 8) ** 0.25, _pool(edges, 4) ** 0.25, _pool(pixels, 4)]
        parts.append(np.hstack(pooled))
    return np.concatenate(parts)


def _pool(maps: np.ndarray, cells: int) -> np.ndarray:
    blocks = maps.reshape(len(maps), cells, SIDE // cells, cells, SIDE // cells, -1)
    return blocks.mean(axis=(2, 4)).reshape(len(maps), -1)
