"""Train the small VGG and the small vision transformer on more and more of Fashion-MNIST."""

import numpy as np

from benchmarks import comparing
from benchmarks.record import record
from cnnbook import datasets, models

NETWORKS: dict[str, comparing.Build] = {"VGG": models.small_vgg, "ViT": models.small_vit}
FIRST_RATES = {"VGG": 0.0125, "ViT": 0.002}
COUNTS = (250, 1000, 4000)
SHOWN = 32_000


def main() -> None:
    train, validation, _ = datasets.fashion_mnist_splits()
    tasks = {}
    for count in COUNTS:
        rows = np.arange(SHOWN) % count  # fewer pictures are shown more often
        tasks[count] = comparing.Task((train.images[rows], train.labels[rows]), validation, 1)
    results: dict[str, dict] = {"VGG": {}, "ViT": {}}
    for name, build in NETWORKS.items():
        for count, task in tasks.items():
            tried = comparing.tune_network(build, task, FIRST_RATES[name])
            results[name][count] = comparing.repeat(build, task, tried)
    record("attention", "attention", results)


if __name__ == "__main__":
    main()
