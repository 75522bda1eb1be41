"""What two defaults of ``cnnbook train TABLE`` are worth: no boost for rare classes, and privacy.

TREC is the question classification data of Li and Roth (2002), as ``corpora/qc`` in NLTK's data.
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

import cnnbook
from benchmarks import tables
from benchmarks.record import record
from cnnbook import datasets
from cnnbook.tasks.texts import train_table

SEEDS = range(3)
# These draw other samples and splits than the benchmarks of accuracy do.
VALIDATION_SEEDS = range(10, 15)


def read_trec(file: Path) -> tables.Rows:
    """Give each question, and the first of its two labels, of which there are six."""
    lines = [line.partition(" ") for line in file.read_text(encoding="latin-1").splitlines()]
    return [(question, labels.partition(":")[0]) for labels, _, question in lines]


def rare_classes(trec: Path, folder: Path) -> list[dict]:
    """Train on TREC's own split, with and without ``balance``."""
    for part in ["train", "test"]:
        tables.write(read_trec(trec / f"{part}.txt"), folder / f"{part}.csv")
    runs = []
    for balance, seed in product([False, True], SEEDS):
        result = train_table(folder, balance=balance, seed=seed)
        rarest = min(result.classes, key=lambda row: row.trained_on or 0)
        runs.append(
            {
                "balance": balance,
                "accuracy": result.accuracy,
                "balanced": result.balanced_accuracy,
                "tfidf": result.baselines["tfidf"],
                "confidence": float(np.mean(result.review.confidences)),
                "rarest": rarest.held_out,
                "answered": result.review.guesses.count(rarest.name),
            }
        )
        print(runs[-1], flush=True)
    return runs


def privacy(trec: Path, banking: Path, folder: Path) -> list[dict]:
    """Vary the number of texts that must share an n-gram, on the same samples and splits."""
    from cnnbook.tasks.classification.texts import fitting

    chinese = datasets.chinese_reviews()
    sets = tables.bundled() | tables.questions(banking)
    sets["Chinese reviews"] = list(zip(chinese.texts, map(str, chinese.labels), strict=True))
    sets["TREC"] = read_trec(trec / "train.txt")
    runs = []
    for name, size, seed in product(sets, [1_000, 5_000], VALIDATION_SEEDS):
        table = tables.write(tables.sample(sets[name], size, seed), folder / "table.csv")
        accuracies = {}
        for fewest in [2, 3, 4]:
            fitting.MIN_TEXTS = fewest
            accuracies[fewest] = train_table(table, seed=seed).accuracy
        runs.append({"data": name, "rows": min(size, len(sets[name])), "accuracy": accuracies})
        print(runs[-1], flush=True)
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trec", type=Path, help="the folder of TREC's train.txt and test.txt")
    parser.add_argument("banking", type=Path, help="the folder of BANKING77")
    options = parser.parse_args()
    cnnbook.setup()
    with tempfile.TemporaryDirectory() as folder:
        results = {"rare classes": rare_classes(options.trec, Path(folder))}
        results["privacy"] = privacy(options.trec, options.banking, Path(folder))
    record("text_defaults", "text_defaults TREC BANKING77", results)


if __name__ == "__main__":
    main()
