"""Pack the word2vec vectors that the one-sentence reviews need, from NLTK's sample."""

import argparse
from pathlib import Path

import numpy as np

from cnnbook import datasets, text
from cnnbook.datasets.word_vectors import BUNDLE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    where = "models/word2vec_sample/pruned.word2vec.txt, from conda-forge's nltk_data 2022.05.27"
    parser.add_argument("sample", type=Path, help=where)
    lines = parser.parse_args().sample.read_text(encoding="utf-8").splitlines()[1:]
    # The reviews are in lower case. Of "APPLE", "Apple" and "apple", the last to sort wins.
    entries = sorted(line.split(" ", 1) for line in lines)
    numbers = {word.lower(): rest for word, rest in entries}
    needed = {token for line in datasets.sentence_polarity().texts for token in text.tokenize(line)}
    words = sorted(needed & numbers.keys())
    vectors = np.loadtxt([numbers[word] for word in words])
    # Only directions are stored, since every vector of the sample has length 1.
    levels = np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype("int8")
    np.savez_compressed(BUNDLE, words=words, directions=levels)


if __name__ == "__main__":
    main()
