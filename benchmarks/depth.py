"""Spend the same arithmetic on 1, 2, 4 and 7 convolutions, for digits and for clothes."""

from functools import partial

from benchmarks import comparing
from benchmarks.record import record
from cnnbook import datasets, models

FIRST_RATE = 0.005
PLANS = {
    "1 convolution": [(1, 56)],
    "2 convolutions": [(1, 16), (1, 48)],
    "4 convolutions": [(1, 12), (1, 32), (2, 32)],
    "7 convolutions": [(1, 8), (2, 16), (2, 32), (2, 32)],
}

# The deeper plans also pool more often. This one has their budget and poolings, and no depth.
POOLED = {"1 convolution, 3 poolings": [(1, 208), (0, 0), (0, 0)]}


def main() -> None:
    data = {
        "digits": datasets.scaled_digits(sizes=(8, 11, 15, 20, 28), canvas=28),
        "clothes": datasets.fashion_mnist_splits(),
    }
    results: dict[str, dict] = {name: {} for name in data}
    for name, (train, validation, _) in data.items():
        task = comparing.Task(comparing.first(20_000, train), validation, epochs=6)
        plans = PLANS | POOLED if name == "digits" else PLANS
        for depth, plan in plans.items():
            build = partial(models.small_vgg, plan=plan)
            tried = comparing.tune_network(build, task._replace(epochs=3), FIRST_RATE)
            results[name][depth] = comparing.repeat(build, task, tried)
    record("depth", "depth", results)


if __name__ == "__main__":
    main()
