"""What the chapters' stored experiments share: one way to train, and a fair choice of its rate."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import keras
import numpy as np
from keras.optimizers.schedules import LearningRateSchedule

from cnnbook import analysis, optimizers

SEEDS = (1, 2, 3)
Build = Callable[[], keras.Model]


def adamw(schedule: LearningRateSchedule) -> keras.Optimizer:
    return keras.optimizers.AdamW(schedule, weight_decay=0.05)


def sgd(schedule: LearningRateSchedule) -> keras.Optimizer:
    return keras.optimizers.SGD(schedule, momentum=0.9)


class Task(NamedTuple):
    """Images and labels to train on and to validate on, and how to train."""

    train: Sequence[np.ndarray]
    validation: Sequence[np.ndarray]
    epochs: int
    batch_size: int = 64
    optimizer: Callable[[LearningRateSchedule], keras.Optimizer] = adamw


def first(count: int, part: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Give the first images of a part, and their labels."""
    return part[0][:count], part[1][:count]


def fit(build: Build, task: Task, rate: float, seed: int) -> tuple[keras.Model, dict]:
    """Train as the chapters do. Give the model, and its loss and accuracy after each epoch."""
    keras.backend.clear_session()
    keras.utils.set_random_seed(seed)
    model = build()
    images, labels = task.train[:2]
    steps = task.epochs * len(labels) // task.batch_size
    model.compile(
        task.optimizer(optimizers.warmup_cosine(rate, steps)),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        metrics=["accuracy"],
        steps_per_execution=20,
    )
    run = model.fit(
        images,
        labels,
        batch_size=task.batch_size,
        epochs=task.epochs,
        validation_data=tuple(task.validation[:2]),
        validation_batch_size=250,
        verbose=0,
    )
    return model, run.history


def tune(score: Callable[[float], float], start: float) -> dict[float, float]:
    """Score learning rates 2.5 times apart, until the best has a worse one on each side."""
    tried: dict[float, float] = {}
    waiting = [start]
    while waiting:
        tried[waiting[0]] = score(waiting[0])
        best = max(tried, key=tried.__getitem__)
        neighbours = [round(best * 2.5, 8), round(best / 2.5, 8)]
        waiting = [rate for rate in neighbours if rate not in tried]
    return dict(sorted(tried.items()))


def tune_network(build: Build, task: Task, start: float) -> dict[float, float]:
    """Tune by the final validation accuracy, with a seed that no reported run has."""
    return tune(lambda rate: fit(build, task, rate, seed=0)[1]["val_accuracy"][-1], start)


def repeat(
    build: Build,
    task: Task,
    tried: dict[float, float],
    test: Sequence[np.ndarray] | None = None,
) -> dict:
    """Run each seed at the best of the rates that were ``tried``."""
    rate = max(tried, key=tried.__getitem__)
    result: dict = {"tried": tried, "rate": rate, "accuracy": [], "val_accuracy": []}
    started = time.process_time()
    for seed in SEEDS:
        model, curves = fit(build, task, rate, seed)
        result["accuracy"].append(curves["accuracy"])
        result["val_accuracy"].append(curves["val_accuracy"])
        if test is not None:
            _, accuracy = model.evaluate(test[0], test[1], batch_size=250, verbose=0)
            result.setdefault("test", []).append(accuracy)
        print(model.name, tried, curves["accuracy"][-1], curves["val_accuracy"][-1], flush=True)
    result["processor_seconds"] = round((time.process_time() - started) / len(SEEDS))
    result["parameters"] = model.count_params()
    result["multiply_adds"] = analysis.multiply_adds(model)
    return result
