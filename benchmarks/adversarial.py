"""Train on attacked, noisy or unchanged digits, with the step of the training loop's chapter."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from benchmarks.comparing import SEEDS
from benchmarks.record import record
from cnnbook import datasets

SIZE = 0.15
EPOCHS = 4
LOSS = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
Change = Callable[[keras.Model, tf.Tensor, tf.Tensor], tf.Tensor]


def attack(network: keras.Model, images: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    with tf.GradientTape() as tape:
        tape.watch(images)
        loss = LOSS(labels, network(images))
    return tf.clip_by_value(images + SIZE * tf.sign(tape.gradient(loss, images)), 0, 1)


def add_noise(network: keras.Model, images: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    return tf.clip_by_value(images + SIZE * tf.sign(tf.random.normal(tf.shape(images))), 0, 1)


def leave_unchanged(network: keras.Model, images: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    return images


CHANGES = {"attacked": attack, "random noise": add_noise, "unchanged": leave_unchanged}


def small_network() -> keras.Model:
    return keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            layers.Conv2D(16, 5, strides=2, activation="relu"),
            layers.Conv2D(32, 5, strides=2, activation="relu"),
            layers.Flatten(),
            layers.Dense(64, activation="relu"),
            layers.Dense(10),
        ]
    )


def run(change: Change, seed: int) -> list[list[float]]:
    """Give the validation accuracy on ordinary and on attacked digits, after each epoch."""
    keras.utils.set_random_seed(seed)
    train, validation, _ = datasets.mnist_splits()
    examples = tf.data.Dataset.from_tensor_slices((train.images[:15_000], train.labels[:15_000]))
    batches = examples.shuffle(15_000).batch(100)
    network, optimizer = small_network(), keras.optimizers.Adam(0.003)

    @tf.function
    def train_step(images: tf.Tensor, labels: tf.Tensor) -> None:
        both = tf.concat([images, change(network, images, labels)], axis=0)
        with tf.GradientTape() as tape:
            loss = LOSS(tf.concat([labels, labels], axis=0), network(both, training=True))
        variables = network.trainable_variables
        optimizer.apply(tape.gradient(loss, variables), variables)

    ordinary, truth = tf.constant(validation.images[:1000]), validation.labels[:1000]
    curve = []
    for _ in range(EPOCHS):
        for images, labels in batches:
            train_step(images, labels)
        shown = [ordinary, attack(network, ordinary, truth)]
        curve.append([float(np.mean(np.argmax(network(x), axis=1) == truth)) for x in shown])
    return curve


def main() -> None:
    results = {name: [run(change, seed) for seed in SEEDS] for name, change in CHANGES.items()}
    record("adversarial", "adversarial", results)


if __name__ == "__main__":
    main()
