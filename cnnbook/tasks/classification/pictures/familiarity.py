"""Learn to tell when a picture is unlike any that a model was trained on.

The training pictures' features lie close to a few dozen directions, their principal components. A
picture is unfamiliar if those directions miss too much of its features, as a share or as an amount.
Unlike a list of neighbours, they hold no single picture, and one dense layer can apply them.
"""

from collections.abc import Callable

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from cnnbook.saving.card import Familiar

# The share of validation pictures that each limit lets pass.
PASSING = 0.975
# With fewer validation pictures than this, the limit would flag ordinary pictures too often.
FEWEST = 8
PICTURES_PER_DIRECTION, SAMPLE = 4, 3_000


def fit(
    features_of: Callable[[np.ndarray], np.ndarray],
    count: int,
    folds: list[np.ndarray],
    classes: int,
) -> Familiar | None:
    """Give a card's ``familiar``, or None if there are too few pictures to set a limit.

    ``features_of`` gives the features of any of ``count`` rows. Each of the validation ``folds`` is
    measured against directions that were found without it.
    """
    if sum(map(len, folds)) < FEWEST:
        return None
    rows = np.random.default_rng(0).permutation(count)[:SAMPLE]
    features = normalize(features_of(rows))

    def directions(known: np.ndarray) -> np.ndarray:
        size = min(len(known) // PICTURES_PER_DIRECTION, known.shape[1] // 3, 48 + classes)
        with threadpool_limits(1):
            return randomized_svd(known, max(size, 1), n_iter=3, random_state=0)[2].T

    missed = []
    for fold in filter(len, folds):
        own = features_of(fold[:SAMPLE]).astype(float)
        whole = np.sum(own**2, axis=1) + 1e-12
        outside = whole - np.sum((own @ directions(features[~np.isin(rows, fold)])) ** 2, axis=1)
        # The floor is above the rounding of a quantised model, for pictures that are all alike.
        outside = np.maximum(outside, 0.01 * whole)
        missed.append([outside / whole, outside])
    share, amount = np.quantile(np.hstack(missed), PASSING, axis=1, method="weibull").tolist()
    found = directions(features).astype(float).round(5).tolist()
    return Familiar(directions=found, share=share, amount=amount)
