"""Naive Bayes, with a convolution that decides how much each word counts where it stands."""

from collections.abc import Callable

import keras
import numpy as np
from keras import KerasTensor, layers, ops

# The n-grams that end at each word, as listed in cnnbook.text.NGRAM_KINDS.
KINDS = 6


def evidence_cnn(
    counts: np.ndarray, *, width: int = 5, filters: int = 32, common_words: int = 500
) -> keras.Model:
    """Build a text classifier on counts, for any lengths and classes. Its outputs are logits.

    Each word votes with the naive-Bayes log-count ratios of the six n-grams that end at it, and
    a convolution over its neighbours sets each vote's weight. The layer named ``votes`` therefore
    explains a prediction exactly. Inputs come from :func:`cnnbook.text.encode_ngrams`. It is made
    of Keras's own layers and ops, so once saved it loads without this package.

    Parameters
    ----------
    counts
        From :func:`cnnbook.text.count_ngrams`, shaped (vocabulary, classes). They become weights
        that are saved with the model and never trained.
    width
        Words that a filter covers. With 0 there is no convolution, and the model is linear.
    filters
        Number of filters.
    common_words
        How many words get a vector of their own. More lets the network memorise its training texts.
    """
    if counts.ndim != 2 or counts.shape[1] < 2:
        raise ValueError(f"Counts need a column for each of two or more classes: {counts.shape}.")
    ngrams = keras.Input((None, KINDS), dtype="int32", name="ngrams")
    shares = keras.Input((None, KINDS), name="shares")
    own_label = keras.Input((), dtype="int32", name="own_label")
    table = layers.Embedding(*counts.shape, "zeros", trainable=False, name="counts")
    totals = counts.sum(axis=0, dtype="float64") + 1
    per_share = layers.Rescaling((totals.sum() / totals).tolist(), name="equal_classes")
    ratios, description = evidence(table(ngrams), per_share, shares, own_label)
    table.set_weights([counts])

    context = is_word = ops.sign(shares[:, :, :1])
    if width:
        words = ngrams[:, :, 0]
        start = keras.initializers.RandomUniform(-0.25, 0.25)
        embedding = layers.Embedding(common_words, 16, start, name="vectors")
        vectors = embedding(ops.where(words < common_words, words, 1))
        vectors = layers.Dropout(0.1, noise_shape=(None, None, 1), name="word_dropout")(vectors)
        conv = layers.Conv1D(filters, width, padding="same", activation="relu", name="conv")
        context = conv(layers.Concatenate(name="words")([vectors, description]) * is_word)
        context = layers.SpatialDropout1D(0.2, name="filter_dropout")(context)
    # Training starts from naive Bayes, which trusts every n-gram alike.
    alike = keras.initializers.Constant(4 / KINDS)
    trust = layers.Dense(KINDS, kernel_initializer="zeros", bias_initializer=alike, name="trust")
    votes = layers.Identity(name="votes")(
        ops.sum(ops.expand_dims(trust(context), -1) * ratios, axis=2)
    )
    bias = layers.Embedding(1, counts.shape[1], "zeros", name="bias")(ops.clip(own_label, 0, 0))
    logits = layers.Add(name="logits")([ops.sum(votes, axis=1), bias])
    inputs = {"ngrams": ngrams, "shares": shares, "own_label": own_label}
    return keras.Model(inputs, logits, name="evidence_cnn")


def evidence(
    counts: KerasTensor,
    per_share: Callable[[KerasTensor], KerasTensor],
    shares: KerasTensor,
    own_label: KerasTensor,
) -> tuple[KerasTensor, KerasTensor]:
    """Turn n-grams' counts into log-count ratios, and describe each word without favouring a class.

    The counts and ratios are shaped (batch, words, kinds, classes), and the descriptions
    (batch, words, 2 × kinds + 2). ``per_share`` divides counts by their class's share of all.
    """
    # A training text must not vouch for itself. The label of any other, -1, subtracts nothing.
    # It is moved to 0 first, since ONNX would take -1 for the last class.
    own = ops.one_hot(own_label + 1, counts.shape[-1] + 1, dtype=counts.dtype)[:, 1:]
    counts = ops.relu(counts - ops.expand_dims(own, (1, 2)))
    # For two equal classes, the 2 is the usual smoothing: one more text in each.
    ratios = ops.log(per_share(counts) / 2 + 1)
    strength = ops.max(ratios, axis=-1) - ops.min(ratios, axis=-1)
    support = ops.log(ops.sum(counts, axis=-1) + 1) / 4
    is_word = ops.sign(shares[:, :, :1])
    length = ops.maximum(ops.sum(is_word, axis=1, keepdims=True), 1)
    position = 2 * ops.cumsum(is_word, axis=1) / length - 1
    ratios = ratios * ops.expand_dims(shares / ops.sqrt(length), -1)
    return ratios, ops.concatenate([strength, support, position, shares[:, :, :1]], axis=-1)
