"""Cross-validate the text classifiers on ten folds."""

import argparse
import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from sklearn.model_selection import train_test_split

from benchmarks.record import record
from cnnbook import datasets, models, scoring, text, training
from cnnbook.loop.batches import Nest
from cnnbook.optimizers import FusedAdam

Scores = Iterator[tuple[str, float]]
Setting = Any  # An option of training.train
Rows = np.ndarray
# The epochs and the learning rate, chosen by training on folds 3 to 9 and scoring folds 1 and 2.
KIM_SETTINGS = {"random": (3, 2e-3), "static": (6, 3e-3), "fine-tuned": (4, 1e-3)}


def kim(start: str, data: datasets.Texts, train: Rows, test: Rows, seed: int) -> Scores:
    """Score Kim's model with "random", "static" or "fine-tuned" word vectors."""
    tokens = [text.tokenize(sentence) for sentence in data.texts]
    vectors = datasets.word_vectors()
    vocabulary = text.build_vocabulary(pick(tokens, train))
    vocabulary += sorted(vectors.keys() & set(chain(*tokens)) - set(vocabulary))
    ids = text.encode(tokens, vocabulary)
    model = models.sentence_cnn(vocabulary_size=len(vocabulary))
    embedding = model.get_layer("vectors")
    if start != "random":
        # This brings the vectors to about the length of the layer's random ones, 2.5.
        table = [
            0.4 * vectors[word] if word in vectors else 0.2 * random
            for word, random in zip(vocabulary, embedding.get_weights()[0], strict=True)
        ]
        embedding.set_weights([np.array(table)])
    embedding.trainable = start != "static"

    epochs, rate = KIM_SETTINGS[start]
    batches = batches_by_length(ids[train], data.labels[train], seed).repeat(epochs)
    model.compile(
        FusedAdam(keras.optimizers.schedules.CosineDecay(rate, len(batches))),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        jit_compile=False,
    )
    model.fit(batches, shuffle=False, verbose=0)
    yield start, scoring.accuracy(model, ids[test], data.labels[test])


def batches_by_length(ids: np.ndarray, labels: np.ndarray, seed: int) -> tf.data.Dataset:
    """Batch about 50 sentences of like length, which leaves almost no padding to convolve."""
    generator = np.random.default_rng(seed)
    lengths = np.count_nonzero(ids, axis=1)
    count = math.ceil(len(ids) / 50)

    def epoch() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        batches = np.array_split(np.argsort(lengths + generator.random(len(ids))), count)
        generator.shuffle(batches)
        for rows in batches:
            yield ids[rows, : lengths[rows].max()], labels[rows]

    signature = (tf.TensorSpec((None, None), "int32"), tf.TensorSpec((None,), "int32"))
    dataset = tf.data.Dataset.from_generator(epoch, output_signature=signature)
    return dataset.apply(tf.data.experimental.assert_cardinality(count))


def sentences(data: datasets.Texts, train: Rows, test: Rows, seed: int) -> Scores:
    settings = {"epochs": 3, "batch_size": 64, "learning_rate": 5e-3}
    runs = [(0, 0), (1, 0), (5, 0), (5, 1), (5, 2)]
    return evidence(data, train, test, seed, runs, min_texts=1, **settings)


def reviews(data: datasets.Texts, train: Rows, test: Rows, seed: int) -> Scores:
    settings = {"epochs": 4, "batch_size": 16, "learning_rate": 1e-2}
    return evidence(data, train, test, seed, [(0, 0), (5, 0)], min_texts=2, **settings)


def evidence(
    data: datasets.Texts,
    train: Rows,
    test: Rows,
    seed: int,
    runs: list[tuple[int, int]],
    *,
    min_texts: int,
    **settings: Setting,
) -> Scores:
    """Score TF-IDF, and the evidence CNN for each filter width and repeat in ``runs``."""
    tokens = [text.tokenize(example) for example in data.texts]
    known, unseen, labels = pick(tokens, train), pick(tokens, test), data.labels[train]
    baseline = text.tfidf_baseline(min_texts=min_texts).fit(known, labels)
    yield "tfidf", baseline.score(unseen, data.labels[test])
    vocabulary = text.ngram_vocabulary(known)
    inputs = text.encode_ngrams(known, vocabulary, own_labels=labels)
    test_inputs = text.encode_ngrams(unseen, vocabulary)
    counts = text.count_ngrams(inputs, vocabulary)
    for width, repeat in runs:
        run_seed = seed + 10 * repeat
        keras.utils.set_random_seed(run_seed)
        model = models.evidence_cnn(counts, width=width)
        fit(model, inputs, labels, run_seed, "val_loss", augment=text.trim_padding, **settings)
        name = f"width {width}" + (f", repeat {repeat}" if repeat else "")
        yield name, scoring.accuracy(model, test_inputs, data.labels[test])


def truncation(data: datasets.Texts, train: Rows, test: Rows, seed: int) -> Scores:
    """Score the document CNN and TF-IDF on the words that fit each shape of input."""
    documents = [[text.tokenize(line) for line in review.splitlines()] for review in data.texts]
    lines = [line for document in pick(documents, train) for line in document]
    vocabulary = text.build_vocabulary(lines, min_count=10)
    for shape in [(10, 20), (50, 10), (50, 20), (50, 40)]:
        height, width = shape
        ids = text.encode_documents(documents, vocabulary, sentences=height, words=width)
        model = keras.Sequential(
            [
                keras.Input(shape, dtype="int32"),
                models.WordVectors(len(vocabulary), 16),
                models.document_cnn(input_shape=(*shape, 16), classes=2),
            ]
        )
        settings = {"epochs": 4, "batch_size": 32, "learning_rate": 2e-2}
        fit(model, ids[train], data.labels[train], seed, "val_accuracy", **settings)
        yield f"cnn {height}x{width}", scoring.accuracy(model, ids[test], data.labels[test])
        kept = [
            [token for line in document[:height] for token in line[:width]]
            for document in documents
        ]
        baseline = text.tfidf_baseline(min_texts=2).fit(pick(kept, train), data.labels[train])
        yield f"tfidf {height}x{width}", baseline.score(pick(kept, test), data.labels[test])


def fit(
    model: keras.Model, inputs: Nest, labels: np.ndarray, seed: int, by: str, **settings: Setting
) -> None:
    """Train on nine tenths, and keep the weights of the epoch that does best on the rest."""
    rows, held = train_test_split(
        np.arange(len(labels)), test_size=0.1, stratify=labels, random_state=seed
    )
    epochs: list[list[np.ndarray]] = []
    history = training.train(
        model,
        pick(inputs, rows),
        labels[rows],
        validation=(pick(inputs, held), labels[held]),
        on_report=lambda _: epochs.append([weight.numpy() for weight in model.trainable_weights]),
        seed=seed,
        **settings,
    )
    best = np.argmin(history[by]) if by == "val_loss" else np.argmax(history[by])
    for weight, value in zip(model.trainable_weights, epochs[best], strict=True):
        weight.assign(value)


def pick(examples: Nest, rows: Rows) -> Nest:
    if isinstance(examples, dict):
        return {name: array[rows] for name, array in examples.items()}
    return [examples[row] for row in rows] if isinstance(examples, list) else examples[rows]


RUNS: dict[str, tuple[Callable[[], datasets.Texts], Callable[..., Scores]]] = {
    "kim_random": (datasets.sentence_polarity, partial(kim, "random")),
    "kim_static": (datasets.sentence_polarity, partial(kim, "static")),
    "kim_fine_tuned": (datasets.sentence_polarity, partial(kim, "fine-tuned")),
    "sentences": (datasets.sentence_polarity, sentences),
    "reviews": (datasets.movie_reviews, reviews),
    "truncation": (datasets.movie_reviews, truncation),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=RUNS)
    name = parser.parse_args().run
    load, run = RUNS[name]
    data = load()
    accuracies: dict[str, list[float]] = {}
    for fold in range(10):
        keras.backend.clear_session()
        keras.utils.set_random_seed(fold)
        train, test = np.flatnonzero(data.folds != fold), np.flatnonzero(data.folds == fold)
        for model, accuracy in run(data, train, test, fold):
            accuracies.setdefault(model, []).append(accuracy)
            print(f"fold {fold}, {model}: {accuracy:.2%}", flush=True)
        record(f"text_{name}", f"text {name}", accuracies)


if __name__ == "__main__":
    main()
