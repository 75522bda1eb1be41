"""Cross-validate the document chapter's network on the film reviews, beside TF-IDF."""

from functools import partial

import keras
import numpy as np
from keras import layers

from benchmarks import comparing
from benchmarks.record import record
from cnnbook import datasets, text

POOLINGS = {"mean": layers.GlobalAveragePooling1D, "max": layers.GlobalMaxPooling1D}
FIRST_RATE = 0.004
EPOCHS = 6


def load() -> tuple[np.ndarray, np.ndarray]:
    """Give the reviews' last 50 sentences as ids, and the table of word vectors."""
    vectors = datasets.word_vectors()
    reviews = datasets.movie_reviews().texts
    documents = [[text.tokenize(line) for line in each.splitlines()][-50:] for each in reviews]
    ids = text.encode_documents(documents, ["<pad>", "<unk>", *vectors], sentences=50, words=40)
    return ids, np.vstack([np.zeros((2, 300)), *vectors.values()])


def network(table: np.ndarray, pooling: str) -> keras.Model:
    ids = keras.Input((50, 40), dtype="int32")
    vectors = layers.Embedding(*table.shape, weights=table, trainable=False)(ids)
    convs = [layers.Conv2D(32, (1, width), activation="relu") for width in (1, 2, 3)]
    sentences = layers.Concatenate()([keras.ops.max(conv(vectors), axis=2) for conv in convs])
    document = POOLINGS[pooling]()(sentences)
    return keras.Model(ids, layers.Dense(2, activation="softmax")(document))


def main() -> None:
    _, labels, folds = datasets.movie_reviews()
    ids, table = load()
    kept = np.array([grid[grid > 0].astype(str).tolist() for grid in ids], object)

    def score(pooling: str, train: np.ndarray, test: np.ndarray, seed: int, rate: float) -> float:
        keras.backend.clear_session()
        keras.utils.set_random_seed(seed)
        model = network(table, pooling)
        schedule = keras.optimizers.schedules.CosineDecay(rate, EPOCHS * int(train.sum()) // 16)
        model.compile(keras.optimizers.Adam(schedule), "sparse_categorical_crossentropy")
        model.fit(ids[train], labels[train], batch_size=16, epochs=EPOCHS, verbose=0)
        return float(np.mean(np.argmax(model(ids[test]), axis=1) == labels[test]))

    results: dict[str, dict] = {"tried": {}, "accuracy": {}}
    for pooling in POOLINGS:
        on_validation = partial(score, pooling, folds >= 3, folds < 3, 10)
        tried = results["tried"][pooling] = comparing.tune(on_validation, FIRST_RATE)
        rate = max(tried, key=tried.__getitem__)
        scores = [score(pooling, folds != fold, folds == fold, fold, rate) for fold in range(10)]
        results["accuracy"][pooling] = scores
        print(pooling, tried, np.mean(scores), flush=True)
    results["accuracy"]["TF-IDF"] = []
    for fold in range(10):
        baseline = text.tfidf_baseline().fit(kept[folds != fold], labels[folds != fold])
        results["accuracy"]["TF-IDF"].append(
            baseline.score(kept[folds == fold], labels[folds == fold])
        )
    record("documents", "documents", results)


if __name__ == "__main__":
    main()
