import re

import numpy as np

from cnnbook import datasets, text
from cnnbook.datasets.word_vectors import BUNDLE


def test_the_word_vectors_are_the_published_ones():
    vectors = datasets.word_vectors()
    # The first numbers on the line for "the" in glove.840B.300d.txt.
    np.testing.assert_allclose(vectors["the"][:3], [0.27204, -0.06203, -0.1884], atol=0.012)
    table = np.array(list(vectors.values()))
    assert table.shape == (20_165, 300) and table.dtype == "float32"
    assert BUNDLE.stat().st_size < 8e6


def test_the_word_vectors_solve_the_usual_analogy():
    unit = {word: v / np.linalg.norm(v) for word, v in datasets.word_vectors().items()}
    target = unit.pop("king") - unit.pop("man") + unit.pop("woman")
    assert max(unit, key=lambda word: unit[word] @ target) == "queen"


def test_the_word_vectors_cover_nearly_all_tokens_of_the_sentences():
    vectors = datasets.word_vectors()
    tokens = [t for each in datasets.sentence_polarity().texts for t in text.tokenize(each)]
    assert np.mean([token in vectors for token in tokens]) > 0.99


def test_chinese_reviews_are_balanced_and_hold_no_copies():
    texts, labels, folds = datasets.chinese_reviews()
    assert np.bincount(2 * folds + labels).tolist() == [400] * 20
    owners = {}
    for row, review in enumerate(texts):
        characters = re.sub(r"[^\u4e00-\u9fff]", "", review)
        assert len(characters) >= 12
        for at in range(len(characters) - 11):
            assert owners.setdefault(characters[at : at + 12], row) == row


def test_chinese_labels_are_the_right_way_round():
    texts, labels, _ = datasets.chinese_reviews()
    disappointed = labels[["失望" in review for review in texts]]
    assert len(disappointed) > 50 and disappointed.mean() < 0.2
