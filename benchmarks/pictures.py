"""Race ``cnnbook train`` against timm, on a folder with a sub-folder of photographs per class.

The record is for 767 of TensorFlow's ``flower_photos``. With ``--memory`` in place of the folder,
it measures how memory grows with the number of pictures. Needs Linux.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from threadpoolctl import threadpool_limits

from benchmarks.confidence import convnext_features
from benchmarks.record import record
from cnnbook import datasets, pretrained
from cnnbook.tasks.classification.pictures.fitting import HEAD_C

PEER = Path(__file__).with_name("timm_peer.py")


def measure(*arguments: object) -> dict[str, float]:
    """Run Python, and give the whole process's time and peak memory."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    return {"seconds": time.perf_counter() - start, "gigabytes": usage.ru_maxrss / 1e6}


def train(folder: Path, temporary: Path, *options: object) -> dict[str, float]:
    out = temporary / "model.keras"
    return measure("-m", "cnnbook", "train", folder, "--out", out, "--force", *options)


def race(folder: Path, temporary: Path, rounds: int) -> dict[str, Any]:
    """Time whole processes in turn, and score each side's features on the same folds."""
    runs: dict[str, list] = {"ours": [], "timm at 224": [], "timm at 160": []}
    features = {}
    for _ in range(rounds):
        for side in (224, 160):
            runs["ours"].append(train(folder, temporary))
            runs[f"timm at {side}"].append(measure(PEER, folder, side, temporary / "peer.npy"))
            features[f"timm at {side}"] = np.load(temporary / "peer.npy")
    paths = sorted(folder.glob("*/*"))
    features["ours"] = convnext_features(paths)
    labels = [path.parent.name for path in paths]
    folds = RepeatedStratifiedKFold(n_repeats=3, random_state=0)
    results: dict[str, Any] = {"files": len(paths), "sides": {}}
    for name, own in runs.items():
        head = LogisticRegression(C=HEAD_C if name == "ours" else 1, max_iter=1000)
        with threadpool_limits(1):
            scores = cross_val_score(head, features[name], labels, cv=folds)
        results["sides"][name] = {"runs": own, "accuracy": scores.reshape(3, 5).mean(1).tolist()}
    return results


def memory(temporary: Path) -> list[dict[str, float]]:
    """Train on more and more pictures. What is kept of each is the same at any ``--side``."""
    images, labels = datasets.fashion_mnist()[0]
    results = []
    for written, count in [(0, 1_000), (1_000, 10_000)]:
        for row in range(written, count):
            (folder := temporary / "pictures" / str(labels[row])).mkdir(parents=True, exist_ok=True)
            Image.fromarray(images[row]).save(folder / f"{row}.png")
        cost = train(folder.parent, temporary, "--side", 32)
        results.append({"files": count, "gigabytes": cost["gigabytes"]})
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("folder", type=Path, nargs="?")
    choice.add_argument("--memory", action="store_true")
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    pretrained.download("convnext_tiny")
    with tempfile.TemporaryDirectory() as temporary:
        if arguments.memory:
            record("pictures_memory", "pictures --memory", memory(Path(temporary)))
        else:
            results = race(arguments.folder, Path(temporary), arguments.rounds)
            record("pictures", "pictures FLOWERS", results)


if __name__ == "__main__":
    main()
