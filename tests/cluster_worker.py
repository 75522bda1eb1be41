"""What each of two workers runs in test_cluster.py: several trials, as a pair is slow to start."""

import json
import sys
import time
from pathlib import Path

import cnnbook  # isort: skip  (Its switches must be set before TensorFlow is imported.)
import keras
import numpy as np
import psutil
import tensorflow as tf
from keras import layers

from cnnbook import cluster, training
from cnnbook.hard_examples import HardestFirst


def weights_after_a_few_steps():
    rng = np.random.default_rng(0)
    images, labels = rng.random((64, 6, 6, 1), "float32"), rng.integers(3, size=64)
    keras.utils.set_random_seed(0)
    norm = layers.BatchNormalization(synchronized=True)
    stack = [layers.Conv2D(4, 3), norm, layers.Flatten(), layers.Dense(3, kernel_regularizer="l2")]
    model = keras.Sequential([keras.Input((6, 6, 1)), *stack])
    before = model.get_weights()[0]
    training.train(model, images, labels, batch_size=16, optimizer=keras.optimizers.SGD(0.1))
    assert np.abs(model.get_weights()[0] - before).max() > 1e-3
    return np.concatenate([weights.ravel() for weights in model.get_weights()]).tolist()


def losses_of_hard_examples():
    inputs = np.random.default_rng(0).normal(size=(80, 2)).astype("float32")
    data = HardestFirst(inputs, (inputs[:, 0] > 0).astype("int32"), share=0.25, batch_size=5)
    model = keras.Sequential([keras.Input((2,)), layers.Dense(2)])
    training.train(model, data, epochs=6, loss=data.loss)
    return data.losses.tolist()


@tf.function
def exchange():
    strategy = tf.distribute.get_strategy()
    return strategy.reduce("sum", strategy.run(lambda: tf.ones(())), axis=None)


def main():
    cnnbook.setup()
    cluster.PATIENCE_SECONDS = 5
    with cluster.joined():
        found = {"weights": weights_after_a_few_steps(), "losses": losses_of_hard_examples()}
        exchange()
        threads = psutil.Process().num_threads()
        time.sleep(6)  # Resting outside TensorFlow is not waiting.
        found["total"] = sum(float(exchange()) for _ in range(300))
        found["new_threads"] = psutil.Process().num_threads() - threads
        Path(sys.argv[1]).write_text(json.dumps(found))
        if not cluster.is_chief():
            time.sleep(600)  # Its process lives on, but takes no more part.
        exchange()


if __name__ == "__main__":
    main()
