"""Pack the word vectors that the English reviews need. It needs spaCy and its en_core_web_lg."""

import argparse
import re
from collections import Counter
from pathlib import Path

import numpy as np
from spacy.vocab import Vocab

from cnnbook import datasets, text
from cnnbook.datasets.word_vectors import BUNDLE

# A word of the full reviews is kept if it occurs this often.
MIN_COUNT = 10
SHORT_FORM = re.compile(r"(.+?)(n't|'s|'re|'ve|'ll|'d|'m)")


def count_tokens(data: datasets.Texts) -> Counter[str]:
    return Counter(token for each in data.texts for token in text.tokenize(each))


def vector_of(word: str, vocab: Vocab) -> np.ndarray | None:
    """Look a word up. A short form that is missing, such as "isn't", is the mean of its parts."""
    if vocab.has_vector(word):
        return vocab.get_vector(word)
    parts = SHORT_FORM.fullmatch(word)
    if parts and all(map(vocab.has_vector, parts.groups())):
        return np.mean([vocab.get_vector(part) for part in parts.groups()], axis=0)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the folder en_core_web_lg-3.8.0")
    vocab = Vocab().from_disk(parser.parse_args().model / "vocab")
    in_reviews = count_tokens(datasets.movie_reviews())
    needed = {word for word, count in in_reviews.items() if count >= MIN_COUNT}
    needed.update(count_tokens(datasets.sentence_polarity()))
    found = {word: vector_of(word, vocab) for word in sorted(needed)}
    found = {word: vector for word, vector in found.items() if vector is not None}
    vectors = np.array(list(found.values()))
    steps = np.abs(vectors).max(axis=1, keepdims=True) / 127
    levels = np.rint(vectors / steps).astype("int8")
    np.savez_compressed(BUNDLE, words=list(found), levels=levels, steps=steps)


if __name__ == "__main__":
    main()
