"""Train small versions of the famous networks on Fashion-MNIST, with one optimiser."""

import argparse

from benchmarks import comparing
from benchmarks.record import record
from cnnbook import datasets, models

NETWORKS = {
    "lenet": models.small_lenet,
    "vgg": models.small_vgg,
    "googlenet": models.small_googlenet,
    "resnet": models.small_resnet,
    "convnext": models.small_convnext,
    "vit": models.small_vit,
}
FIRST_RATE = 0.005
# The two newest designs learn more slowly.
EPOCHS = dict.fromkeys(NETWORKS, 8) | {"convnext": 12, "vit": 20}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=NETWORKS)
    name = parser.parse_args().network
    train, validation, test = datasets.fashion_mnist_splits()
    short = comparing.Task(comparing.first(25_000, train), validation, epochs=1)
    tried = comparing.tune_network(NETWORKS[name], short, FIRST_RATE)
    full = comparing.Task(train, validation, EPOCHS[name])
    record(f"famous_{name}", f"famous {name}", comparing.repeat(NETWORKS[name], full, tried, test))


if __name__ == "__main__":
    main()
