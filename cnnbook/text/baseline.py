"""The classifier that a text network has to beat."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from cnnbook.text.tokens import token_lists

# scikit-learn is imported late, since predicting does not need it.
if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


def tfidf_baseline(*, min_texts: int = 1) -> "Pipeline":
    """Build logistic regression on the TF-IDF weights of words and pairs of words.

    Parameters
    ----------
    min_texts
        Words and pairs found in fewer training texts are ignored. 2 suits long texts.

    Returns
    -------
    sklearn.pipeline.Pipeline
        Not yet fitted. It takes lists of tokens.

    Examples
    --------
    >>> baseline = tfidf_baseline().fit([["dull"], ["great", "fun"]], [0, 1])
    >>> baseline.predict([["such", "fun"]]).tolist()
    [1]
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    return make_pipeline(
        TfidfVectorizer(analyzer=_words_and_pairs, binary=True, min_df=min_texts),
        LogisticRegression(C=100, solver="newton-cg"),
    )


def _words_and_pairs(tokens: Sequence[str]) -> list[str]:
    (tokens,) = token_lists([tokens])
    return [*tokens, *map(" ".join, pairwise(tokens))]
