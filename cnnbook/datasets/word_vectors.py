"""Pretrained vectors for the words of the English reviews."""

import numpy as np

from cnnbook.datasets.reviews import DATA

BUNDLE = DATA / "word_vectors.npz"


def word_vectors() -> dict[str, np.ndarray]:
    """Load GloVe's vectors for the words of :func:`sentence_polarity` and :func:`movie_reviews`.

    Names that GloVe lacks are missing, as are the words that are rare in the full reviews.

    Returns
    -------
    dict
        From a lower-case token to its vector: float32, shaped (300,), with a norm of about 6.

    Examples
    --------
    >>> good, great = (word_vectors()[word] for word in ["good", "great"])
    >>> round(float(good @ great / np.linalg.norm(good) / np.linalg.norm(great)), 2)
    0.84
    """
    with np.load(BUNDLE) as bundle:
        vectors = bundle["levels"] * bundle["steps"]
        return dict(zip(bundle["words"].tolist(), vectors, strict=True))
