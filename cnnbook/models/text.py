"""Convolutions over words: one network for sentences and one for documents."""

from collections.abc import Sequence

import keras
from keras import KerasTensor, layers, ops


@keras.saving.register_keras_serializable("cnnbook")
class WordVectors(layers.Embedding):
    """An embedding in which padding, word 0, is always a vector of zeros."""

    def call(self, ids: KerasTensor) -> KerasTensor:
        return super().call(ids) * ops.cast(ids != 0, self.compute_dtype)[..., None]


@keras.saving.register_keras_serializable("cnnbook")
class IsWord(keras.Layer):
    """Give 1 for a word and 0 for padding: (..., words, dimensions) to (..., words, 1)."""

    def call(self, vectors: KerasTensor) -> KerasTensor:
        return ops.cast(ops.any(vectors != 0, axis=-1, keepdims=True), vectors.dtype)


@keras.saving.register_keras_serializable("cnnbook")
class MaxOverWords(keras.Layer):
    """Apply ReLU and take each filter's largest response, leaving out the padding.

    It takes responses shaped (..., windows, filters) and the output of :class:`IsWord`, and gives
    (..., filters). A text too short for any window gives zeros.
    """

    def call(self, responses: KerasTensor, is_word: KerasTensor) -> KerasTensor:
        # Padding comes last, so a window is clear of it if the window's last word is real.
        clear = is_word[..., -ops.shape(responses)[-2] :, :]
        return ops.relu(ops.max(responses * clear, axis=-2))

    def compute_output_shape(self, responses_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*responses_shape[:-2], responses_shape[-1])


def sentence_cnn(
    *,
    vocabulary_size: int = 20_000,
    dimensions: int = 300,
    filters: int = 100,
    widths: Sequence[int] = (3, 4, 5),
    classes: int = 2,
) -> keras.Model:
    """Build Kim's (2014) sentence classifier, with random word vectors. Its outputs are logits.

    It takes word numbers shaped (batch, words), of any length, padded at the end with zeros.

    Parameters
    ----------
    vocabulary_size
        Number of word vectors, counting padding and unknown.
    dimensions
        Length of a word vector.
    filters
        Filters of each width.
    widths
        Words that a filter covers.
    classes
        Number of outputs.

    Examples
    --------
    >>> sentence_cnn(vocabulary_size=1000).count_params() - 1000 * 300
    360902
    """
    ids = keras.Input((None,), dtype="int32", name="ids")
    start = keras.initializers.RandomUniform(-0.25, 0.25)
    vectors = WordVectors(vocabulary_size, dimensions, start, name="vectors")(ids)
    is_word = IsWord(name="is_word")(vectors)
    found = []
    for width in widths:
        conv = layers.Conv1D(filters, width, padding="same", name=f"conv{width}")
        found.append(MaxOverWords(name=f"max{width}")(conv(vectors), is_word))
    features = layers.Concatenate(name="features")(found)
    features = layers.Dropout(0.5, name="dropout")(features)
    limit = keras.constraints.MaxNorm(3)
    logits = layers.Dense(classes, kernel_constraint=limit, name="logits")(features)
    return keras.Model(ids, logits, name="sentence_cnn")


def document_cnn(
    *,
    input_shape: tuple[int | None, int | None, int] = (50, 20, 200),
    filters: int = 10,
    classes: int = 20,
) -> keras.Model:
    """Build a document classifier on filters of 1, 2 and 3 words. Its outputs are probabilities.

    Zero vectors at the end of a sentence are padding, as are sentences of zero vectors. Neither
    they nor the order of the sentences affect the output.

    Parameters
    ----------
    input_shape
        Sentences, words and the length of a word vector. The first two may be None. There must be
        room for three words, though a sentence need not fill it.
    filters
        Filters of each width.
    classes
        Number of outputs.

    Examples
    --------
    >>> document_cnn().count_params()
    12650
    """
    vectors = keras.Input(input_shape, name="vectors")
    is_word = IsWord(name="is_word")(vectors)
    found = []
    for width in (1, 2, 3):
        conv = layers.Conv2D(filters, (1, width), name=f"conv{width}")
        found.append(MaxOverWords(name=f"max{width}")(conv(vectors), is_word))
    sentences = layers.Concatenate(name="sentences")(found)
    document = layers.GlobalMaxPooling1D(name="document")(sentences)
    output = layers.Dense(classes, activation="softmax", name="output")(document)
    return keras.Model(vectors, output, name="document_cnn")


def document_cnn_3d(*, repaired: bool = False) -> keras.Model:
    """Build :func:`document_cnn` as older tutorials spell it, with ``Conv3D``.

    It takes (words, dimensions, sentences, 1), which is (20, 200, 50, 1), and reads padding as if
    it were words.

    Parameters
    ----------
    repaired
        Move the sentence axis before reshaping. Without this, the reshape mixes sentences with
        filters, and the output depends on the order of the sentences.

    Examples
    --------
    >>> document_cnn_3d().count_params()
    12650
    """
    vectors = keras.Input((20, 200, 50, 1), name="vectors")
    found = []
    for width in (1, 2, 3):
        conv = layers.Conv3D(10, (width, 200, 1), activation="relu", name=f"conv{width}")
        found.append(layers.MaxPooling3D((21 - width, 1, 1))(conv(vectors)))
    x = layers.Concatenate(axis=1)(found)  # (3 widths, 1, 50 sentences, 10 filters)
    if repaired:
        x = layers.Permute((1, 2, 4, 3))(x)
    x = layers.Reshape((30, 50))(x)
    x = layers.Permute((2, 1))(x)
    x = layers.Flatten()(layers.MaxPooling1D(50)(x))
    output = layers.Dense(20, activation="softmax", name="output")(x)
    return keras.Model(vectors, output, name="document_cnn_3d")
