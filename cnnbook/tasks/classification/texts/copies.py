"""Pair up texts that are near copies, whatever template or footer they share with many others."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import HashingVectorizer

from cnnbook.tasks.copies import first_rows

# Two texts are near copies if they share this much of their uncommon words and pairs of words.
SHARED = 0.6
# Fewer shared ones than this could be a template's blank, filled in the same way.
FEWEST = 5
# Addresses, @names and numbers are what differs between two sendings of one message.
VARIABLE = re.compile(r"(?:https?://|www\.)\S+|@\w+|\d+")
WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")


def similar(texts: Sequence[str]) -> list[np.ndarray]:
    """Give the pairs of rows with the same words, and those with mostly the same."""
    words = [WORD.findall(VARIABLE.sub(" ", text).casefold()) for text in texts]
    # What is in more texts than this is a template, and no sign of a copy.
    common = max(10, len(texts) // 20)
    first = first_rows([" ".join(each) or row for row, each in enumerate(words)])
    repeats = Counter(first.tolist())
    same = [(row, start) for row, start in enumerate(first) if repeats[start] <= common]

    grams = HashingVectorizer(analyzer=_grams, binary=True, norm=None, dtype=np.float32)
    sets = grams.transform(words)
    sets.data[sets.getnnz(axis=0)[sets.indices] > common] = 0
    sets.eliminate_zeros()
    rows = np.flatnonzero(sets.getnnz(axis=1) >= FEWEST)
    alike = rows[_overlapping(sets[rows])] if len(rows) else np.zeros((0, 2), int)
    return [np.array(same, int).reshape(-1, 2), alike]


def _overlapping(sets: csr_matrix) -> np.ndarray:
    sizes, starts = np.diff(sets.indptr), sets.indptr[:-1]
    generator = np.random.default_rng(0)
    candidates = []
    # MinHash: under a random order of all n-grams, similar texts tend to have the same first one.
    # Only texts that agree under three orders are compared, so the time grows linearly.
    for _ in range(16):
        keys = np.zeros(len(sizes), "uint32")
        for multiplier in generator.integers(2**31, size=3, dtype="uint32") * 2 + 1:
            keys ^= np.minimum.reduceat(sets.indices.astype("uint32") * multiplier, starts)
        order = np.argsort(keys, kind="stable")
        candidates.append(np.column_stack([order[:-1], order[1:]])[np.diff(keys[order]) == 0])
    pairs = np.unique(np.concatenate(candidates), axis=0)
    parts = np.array_split(pairs, len(pairs) * int(sizes.mean()) // 5_000_000 + 1)
    shared = np.concatenate([sets[p[:, 0]].multiply(sets[p[:, 1]]).getnnz(axis=1) for p in parts])
    return pairs[shared >= np.maximum(SHARED * (sizes[pairs].sum(axis=1) - shared), FEWEST)]


def _grams(words: Sequence[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words))]
