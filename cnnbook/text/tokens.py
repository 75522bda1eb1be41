"""From texts to arrays of word numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import TypeVar

import numpy as np

PADDING, UNKNOWN = 0, 1
# A tensor of word numbers, or a dictionary of tensors.
Batch = TypeVar("Batch")

# Thai and Lao, Tibetan, Burmese, Khmer, Japanese kana, and Chinese characters.
_UNSPACED = (
    "\u0e00-\u0eff\u0f00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\uff66-\uff9f"
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
# Python's \w leaves out combining marks, so alone it would cut Hindi words at their vowels.
_MARKS = "".join(c for c in map(chr, range(0x10000)) if unicodedata.category(c).startswith("M"))
_LETTER = rf"[^\W_{_UNSPACED}]"
_WORD = rf"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*|['’]{_LETTER}+)*"
TOKEN = re.compile(rf"{_WORD}|\S[{_MARKS}]*")


def tokenize(text: str) -> list[str]:
    """Split a text into lower-case words and signs.

    In scripts that are written without spaces, each character is a token, and it is left to the
    filters to find the words. ``TOKEN.finditer(text)`` gives the same tokens' places in the text.

    Examples
    --------
    >>> tokenize("It isn't BAD, 很好看!")
    ['it', "isn't", 'bad', ',', '很', '好', '看', '!']
    """
    if not isinstance(text, str):
        raise TypeError(f"A text must be a string, not {type(text).__name__}: {text!r:.40}")
    return list(map(_normalise, TOKEN.findall(text)))


def build_vocabulary(
    texts: Iterable[Sequence[str]], *, min_count: int = 2, max_size: int | None = None
) -> list[str]:
    """List the tokens of the training texts, commonest first, after padding and unknown.

    Parameters
    ----------
    texts
        Each is a list of tokens.
    min_count
        Rarer tokens are left out, so that the network meets unknown words in training too.
    max_size
        Longest list to return, with the two reserved places. Equally common tokens stay or go
        together: otherwise texts sorted by label would fill the last places with one class's words.

    Examples
    --------
    >>> build_vocabulary([["a", "good", "film"], ["a", "bad", "film", "a"]])
    ['<pad>', '<unk>', 'a', 'film']
    """
    return commonest(Counter(chain.from_iterable(token_lists(texts))), min_count, max_size)


def commonest(counts: Counter[str], min_count: int, max_size: int | None) -> list[str]:
    """Turn counts into a vocabulary, as :func:`build_vocabulary` describes."""
    if max_size is not None and max_size < 2:
        raise ValueError(f"max_size must leave room for padding and unknown, and is {max_size}.")
    ranked = counts.most_common()
    if max_size is not None and len(ranked) > max_size - 2:
        min_count = max(min_count, ranked[max_size - 2][1] + 1)
    return ["<pad>", "<unk>", *(token for token, count in ranked if count >= min_count)]


def encode(
    texts: Iterable[Sequence[str]], vocabulary: Sequence[str], *, length: int | None = None
) -> np.ndarray:
    """Replace each token by its place in the vocabulary.

    Parameters
    ----------
    texts
        Each is a list of tokens.
    vocabulary
        From :func:`build_vocabulary`.
    length
        Texts are cut, or padded at the end, to this many tokens. The default fits the longest.

    Returns
    -------
    numpy.ndarray
        int32, shaped (texts, length).

    Examples
    --------
    >>> encode([["a", "dull", "film"], ["film"]], ["<pad>", "<unk>", "a", "film"]).tolist()
    [[2, 1, 3], [3, 0, 0]]
    """
    texts = token_lists(texts)
    if length is None:
        length = max([1, *map(len, texts)])
    if length < 1:
        raise ValueError(f"length must be at least 1, not {length}.")
    places = {token: place for place, token in enumerate(vocabulary)}
    ids = np.full((len(texts), length), PADDING, "int32")
    for row, tokens in zip(ids, texts, strict=True):
        row[: len(tokens)] = [places.get(token, UNKNOWN) for token in tokens[:length]]
    return ids


def encode_documents(
    documents: Sequence[Sequence[Sequence[str]]],
    vocabulary: Sequence[str],
    *,
    sentences: int = 50,
    words: int = 20,
) -> np.ndarray:
    """Encode documents, each a list of tokenised sentences, keeping the start of each.

    Returns
    -------
    numpy.ndarray
        int32, shaped (documents, sentences, words).
    """
    kept = [document[:sentences] for document in documents]
    filled = np.arange(sentences) < np.array([len(document) for document in kept])[:, None]
    ids = np.full((len(kept), sentences, words), PADDING, "int32")
    ids[filled] = encode([line for lines in kept for line in lines], vocabulary, length=words)
    return ids


def trim_padding(batch: Batch) -> Batch:
    """Cut a batch to the length of its longest text, which saves convolving most of the padding.

    Pass it as ``augment`` to :func:`cnnbook.training.train`. The batch comes from :func:`encode` or
    from :func:`cnnbook.text.encode_ngrams`.
    """
    import tensorflow as tf  # Exported models read texts without it.

    ids = batch["ngrams"][..., 0] if isinstance(batch, dict) else batch
    length = tf.maximum(tf.reduce_max(tf.math.count_nonzero(ids, axis=1, dtype=tf.int32)), 1)
    return tf.nest.map_structure(lambda part: part[:, :length] if part.ndim > 1 else part, batch)


def token_lists(texts: Iterable[Sequence[str]]) -> list[Sequence[str]]:
    """Refuse plain strings, which would otherwise pass for lists of one-letter tokens."""
    texts = list(texts)
    if any(isinstance(tokens, str) for tokens in texts):
        raise TypeError("Each text must be a list of tokens, not a string. Call tokenize on it.")
    return texts


@lru_cache(maxsize=100_000)
def _normalise(token: str) -> str:
    # NFKC merges spellings that look alike, such as full-width and ordinary Latin letters. It
    # writes a lone accent with a space, and spaces are kept for joining tokens into n-grams.
    return unicodedata.normalize("NFKC", token).casefold().replace("’", "'").replace(" ", "")
