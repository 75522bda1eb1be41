"""Fit the counting CNN and a linear model on TF-IDF to any number of texts, and blend the two.

With few texts, or few per class, the CNN alone can trail the linear model by several points. The
two make different mistakes, so the mean of their logits is a safer choice than either.
"""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import keras
import numpy as np
from scipy.sparse import csr_matrix, identity, vstack
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from cnnbook import models, text, training
from cnnbook.saving import Card
from cnnbook.tasks import keras_models
from cnnbook.tasks.classification import calibration, linear, rare_classes
from cnnbook.tasks.inputs import Tokenized, encoded_chunks, text_cost, text_logits
from cnnbook.tasks.task import Settings

# A model keeps nothing of an n-gram that is in fewer different texts than this. One with three
# figures may be a card or a telephone number, and needs more.
MIN_TEXTS, MIN_TEXTS_FOR_NUMBERS = 3, 10
NUMBER = re.compile(r"\d\D*\d\D*\d")
# The inverse strength of the penalty on the linear model's weights.
LINEAR_C = 10
# It reads this many of the first kinds in text.NGRAM_KINDS.
LINEAR_KINDS = 4
# These keep memory and the saved file's size level, however large the table is.
MAX_NGRAMS = 500_000
MAX_TABLE_WEIGHTS = 6_000_000
VOCABULARY_TOKENS = 1_200_000
# The convolution has a few thousand weights, which a sample of the texts is enough to train.
TRAINING_COST = 40_000_000
# With fewer distinct texts than this, choosing the CNN's share would only follow noise.
ENOUGH_TO_VALIDATE = 2_000


class Blend(NamedTuple):
    """A model, its hashed vocabulary, the CNN's share in it, and plain TF-IDF for comparison."""

    model: keras.Model
    vocabulary: list[str]
    share: float
    baseline: Pipeline
    adjustment: list[float] | None


def fit_blend(
    texts: Tokenized, labels: np.ndarray, groups: np.ndarray, settings: Settings
) -> Blend:
    """Train on shuffled texts. Near copies have equal ``groups``, and count as one text."""
    classes, progress = int(labels.max()) + 1, settings.progress
    size = min(MAX_NGRAMS, MAX_TABLE_WEIGHTS // classes)
    # The CNN reads each text once: a copy would stay in the counts and give the answer away.
    distinct = _first_of_each(groups * classes + labels)
    folds = linear.enough_folds(labels, groups)
    validation = folds[0][:3_000] if len(distinct) >= ENOUGH_TO_VALIDATE else np.zeros(0, int)
    if len(validation) and not settings.balance:
        folds = [validation]

    stages = tqdm(desc="Counting", total=3, leave=False, disable=None if progress else True)
    # scikit-learn fits outside Python's lock, so the linear models get a core of their own.
    with stages, linear.stopping_early(), ThreadPoolExecutor(1) as beside:
        baseline = _quick_baseline(size, settings.seed)
        vectorizer, regression = baseline[0], clone(baseline[-1]).set_params(C=LINEAR_C)
        plain_features = vectorizer.fit_transform(texts)
        baseline_fit = beside.submit(baseline[-1].fit, plain_features, labels)

        once = _first_of_each(groups)
        found_in = plain_features[once].getnnz(axis=0).tolist()
        terms = zip(vectorizer.get_feature_names_out(), found_in, strict=True)
        vocabulary = _vocabulary(pick(texts, once), size, terms)
        present, for_linear = _presence(texts, vocabulary, progress)
        one_hot = identity(classes, format="csr")[labels[distinct]]
        counts = (present[distinct].T @ one_hot).toarray()
        weighting = TfidfTransformer()
        features = weighting.fit_transform(for_linear)
        linear_logits = beside.submit(
            linear.out_of_fold_logits, regression, features, labels, folds
        )
        final_fit = beside.submit(linear.fit, regression, features, labels)

        stages.update()
        stages.set_description("Training the CNN")
        network = models.evidence_cnn(counts)
        rows = distinct[~np.isin(groups[distinct], groups[validation])]
        _train(network, pick(texts, rows), labels[rows], vocabulary, settings.seed, progress)

        stages.update()
        stages.set_description("Blending")
        kernel, bias = final_fit.result()
        baseline_fit.result()
        rows = np.concatenate(folds)
        cnn_logits = text_outputs(network, vocabulary, pick(texts, rows), labels[rows])
        blends = {s: s * cnn_logits + (1 - s) * linear_logits.result() for s in (0.5, 0.25, 0.1)}

    share = _choose_share(blends, labels[validation], texts_per_class=len(distinct) / classes)
    factor = calibration.factor(blends[share], labels[rows], groups[rows])
    adjustment = None
    if settings.balance:
        adjustment = rare_classes.logit_adjustment(labels, rows, factor * blends[share])
    idf = np.where(features.getnnz(axis=0) > 0, weighting.idf_, 0)
    model = models.tfidf_blend(network, idf, kernel, bias, share=share, scale=factor)
    return Blend(model, text.hash_vocabulary(vocabulary), share, baseline, adjustment)


def text_outputs(
    model: keras.Model,
    vocabulary: list[str],
    texts: Tokenized,
    own_labels: np.ndarray | None = None,
) -> np.ndarray:
    """Give a model's logits for texts. With ``own_labels``, no text is in its own counts."""
    runner = keras_models.runner(model, Card("text", []))
    return text_logits(runner, vocabulary, texts, model.output.shape[-1], own_labels)


def pick(texts: Tokenized, rows: np.ndarray) -> Tokenized:
    return [texts[row] for row in rows.tolist()]


def _first_of_each(keys: np.ndarray) -> np.ndarray:
    return np.sort(np.unique(keys, return_index=True)[1])


def _quick_baseline(size: int, seed: int) -> Pipeline:
    baseline = text.tfidf_baseline()
    baseline[0].set_params(max_features=size, dtype=np.float32)
    # With dozens of classes, the exact solvers take tens of times as long as twenty epochs of this
    # one, for the same accuracy.
    baseline[-1].set_params(solver="saga", max_iter=20, random_state=seed)
    return baseline


def _choose_share(
    blends: dict[float, np.ndarray], labels: np.ndarray, texts_per_class: float
) -> float:
    """Choose the CNN's share by the validation ``labels``, which are those of the first logits."""
    if not len(labels):
        # With only a few dozen texts per class, the CNN has little to add.
        return 0.25 if texts_per_class >= 100 else 0.1
    right = {s: np.sum(blends[s][: len(labels)].argmax(axis=1) == labels) for s in blends}
    return max(right, key=right.__getitem__)


def _presence(
    texts: Tokenized, vocabulary: list[str], progress: bool
) -> tuple[csr_matrix, csr_matrix]:
    """Mark the n-grams in each text: all of them, and those that the linear model reads.

    Those are words, pairs and stems. The stems make up for the rare words that are not kept.
    """
    order, parts = [], []
    for rows, inputs in encoded_chunks(texts, vocabulary, None, progress):
        ids = inputs["ngrams"]
        places = np.nonzero(ids > text.UNKNOWN)
        # Each n-gram is of one kind, so the sign of its sum tells which models read it.
        marks = np.where(places[2] < LINEAR_KINDS, 1, -1).astype("float32")
        parts.append(csr_matrix((marks, (places[0], ids[places])), (len(rows), len(vocabulary))))
        order.append(rows)
    signs = vstack(parts, "csr")[np.argsort(np.concatenate(order))]
    return (signs != 0).astype("float32"), (signs > 0).astype("float32")


def _vocabulary(texts: Tokenized, size: int, terms: Iterable[tuple[str, int]]) -> list[str]:
    """List the n-grams that are common enough to keep: a sample's, and the counted ``terms``."""
    enough = np.searchsorted(np.cumsum([len(tokens) for tokens in texts]), VOCABULARY_TOKENS) + 1

    def fewest(gram: str) -> int:
        return MIN_TEXTS_FOR_NUMBERS if NUMBER.search(gram) else MIN_TEXTS

    sampled = text.ngram_vocabulary(texts[: int(enough)], max_size=size, min_texts=fewest)
    others = (gram for gram, count in terms if count >= MIN_TEXTS and count >= fewest(gram))
    return list(dict.fromkeys([*sampled, *others]))


def _train(
    network: keras.Model,
    texts: Tokenized,
    labels: np.ndarray,
    vocabulary: list[str],
    seed: int,
    progress: bool,
) -> None:
    classes = network.output.shape[-1]
    usual = int(np.quantile([len(tokens) for tokens in texts], 0.95, method="higher"))
    length = max(min(usual, 1_500, 50_000 // classes), 1)
    count = TRAINING_COST // text_cost(length, classes)
    sample = [tokens[:length] for tokens in texts[:count]]
    inputs = text.encode_ngrams(sample, vocabulary, own_labels=labels[:count])
    training.train(
        network,
        inputs,
        labels[:count],
        epochs=3,
        batch_size=32,
        learning_rate=5e-3,
        augment=text.trim_padding,
        seed=seed,
        progress=progress,
    )
