"""Ready-made recipes for MNIST and Fashion-MNIST: a fast one and an accurate one for each."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from keras.optimizers.schedules import PolynomialDecay

from cnnbook import cluster, datasets, head_start, models, saving, scoring, training
from cnnbook.augmentation import random_affine
from cnnbook.errors import InputError
from cnnbook.hard_examples import HardestFirst
from cnnbook.optimizers import KernelMuon, warmup_cosine
from cnnbook.tasks.classification import calibration

CARD = saving.Card("digit", list("0123456789"))
FASHION_CARD = saving.Card("garment", list(datasets.FASHION_CLASSES))
# This many training images are kept back, to calibrate the confidence.
VALIDATION = 1_000


def cosine_muon(steps: int) -> KernelMuon:
    return KernelMuon(warmup_cosine(0.02, steps, warmup=0.04), beta_1=0.8, beta_2=0.95)


def linear_muon(steps: int, *, rate: float, kernel_rate: float) -> KernelMuon:
    schedule, boost = PolynomialDecay(rate, steps, 0), kernel_rate / rate
    return KernelMuon(schedule, kernel_boost=boost, unit_filters=True, beta_1=0.7, beta_2=0.95)


def random_mirror(images: tf.Tensor) -> tf.Tensor:
    mirrored = tf.random.uniform((tf.shape(images)[0], 1, 1, 1)) < 0.5
    return tf.where(mirrored, tf.reverse(images, [2]), images)


def random_mirror_and_shift(images: tf.Tensor) -> tf.Tensor:
    """Move the whole batch by up to one whole pixel, because resampling would blur the textures."""
    padded = tf.pad(random_mirror(images), [(0, 0), (1, 1), (1, 1), (0, 0)])
    return tf.ensure_shape(tf.image.random_crop(padded, tf.shape(images)), images.shape)


@dataclass(frozen=True)
class Preset:
    """A network, and how to train it.

    Attributes
    ----------
    build
        Makes the network, whose first convolution is frozen and named ``fixed``.
    share
        How much of each class is used: the part that a linear classifier finds hardest.
    epochs
        The length of the run, in passes over that part.
    round_share
        Below 1, the run is made of rounds, each on this share of the examples: those that the
        network itself finds hardest.
    optimizer
        Makes the optimiser for a given number of steps.
    whitening
        The ``power`` of :func:`cnnbook.head_start.whitening_kernel`.
    identity
        Start the learnt convolutions with :func:`cnnbook.head_start.with_identity`.
    both_ways
        The trained model averages its logits for a picture and for its mirror image.
    """

    build: Callable[[], keras.Model]
    share: float
    epochs: float
    batch_size: int
    augment: Callable[[tf.Tensor], tf.Tensor] | None = None
    _: KW_ONLY
    round_share: float = 1
    optimizer: Callable[[int], keras.optimizers.Optimizer] = cosine_muon
    smoothing: float = 0.15
    whitening: float = 0.3
    identity: bool = False
    both_ways: bool = False


PRESETS = {
    "fast": Preset(
        models.fast_cnn,
        share=0.29,
        epochs=1,
        batch_size=128,
        optimizer=partial(linear_muon, rate=0.02, kernel_rate=0.14),
        identity=True,
    ),
    "accurate": Preset(
        models.accurate_cnn,
        share=0.7,
        epochs=6,
        batch_size=192,
        augment=partial(random_affine, pixels=1.5),
    ),
}
_for_clothes = partial(Preset, share=1, batch_size=128, whitening=0.5, identity=True)
FASHION_PRESETS = {
    "fast": _for_clothes(
        models.fast_fashion_cnn,
        epochs=2.25,
        augment=random_mirror,
        round_share=0.25,
        optimizer=partial(linear_muon, rate=0.004, kernel_rate=0.07),
        smoothing=0.08,
    ),
    "accurate": _for_clothes(
        models.accurate_fashion_cnn,
        epochs=8.8,
        augment=random_mirror_and_shift,
        round_share=0.4,
        optimizer=partial(linear_muon, rate=0.0015, kernel_rate=0.06),
        both_ways=True,
    ),
}


class Trained(NamedTuple):
    """A model, its accuracy on the test set, and the seconds from no model to this one."""

    model: keras.Model
    accuracy: float
    seconds: float


def train_mnist(preset: str = "fast", *, seed: int = 0, progress: bool = False) -> Trained:
    """Train a preset on MNIST's training digits and score it on the test digits.

    If ``TF_CONFIG`` is set, the workers that it lists share each batch.

    Parameters
    ----------
    preset
        ``"fast"`` or ``"accurate"``.
    seed
        The same seed gives the same model on the same machine. With a GPU, this turns on
        TensorFlow's deterministic ops for the rest of the process.
    progress
        Show a progress bar, if stderr is a terminal.

    Returns
    -------
    Trained
        Its model takes pixels from 0 to 255, shaped (batch, 28, 28, 1), and gives calibrated
        logits.
    """
    return _train(PRESETS, preset, datasets.mnist, seed=seed, progress=progress)


def train_fashion_mnist(preset: str = "fast", *, seed: int = 0, progress: bool = False) -> Trained:
    """Train and score a preset on Fashion-MNIST, as :func:`train_mnist` does on MNIST."""
    return _train(FASHION_PRESETS, preset, datasets.fashion_mnist, seed=seed, progress=progress)


def _train(
    presets: dict[str, Preset], name: str, load: Callable, *, seed: int, progress: bool
) -> Trained:
    if name not in presets:
        raise InputError(f"There is no preset {name!r}. Choose from: {', '.join(presets)}")
    train, test = load()
    learn = datasets.Images(train.images[:-VALIDATION], train.labels[:-VALIDATION])
    with cluster.joined():
        start = time.perf_counter()
        model = fit(presets[name], learn, seed=seed, progress=progress)
        seconds = time.perf_counter() - start
    logits = scoring.predict(model, train.images[-VALIDATION:, ..., None])
    calibration.scale(model, calibration.factor(logits, train.labels[-VALIDATION:]))
    return Trained(model, scoring.accuracy(model, test.images[..., None], test.labels), seconds)


def fit(
    preset: Preset, digits: datasets.Images, *, seed: int = 0, progress: bool = False
) -> keras.Model:
    """Build a preset's network and train it on uint8 digits or clothes, shaped (count, 28, 28)."""
    keras.utils.set_random_seed(seed)
    if tf.config.list_physical_devices("GPU"):
        tf.config.experimental.enable_op_determinism()
    images, labels = digits.images[..., None], digits.labels
    with ThreadPoolExecutor(1) as pool:  # Building a network leaves the second core idle.
        chosen = pool.submit(_hard_part, images, labels, preset.share)
        model = _network(preset, images[:200])
    data = chosen.result()

    loss: Callable = scoring.cross_entropy
    rounds = preset.epochs / preset.round_share
    steps = training.count_steps(len(data[0]), rounds, preset.batch_size)
    if preset.round_share != 1:
        hard = HardestFirst(*data, share=preset.round_share, batch_size=preset.batch_size)
        data, loss, steps = (hard,), hard.loss, training.count_steps(hard.count(), rounds, 1)
    training.train(
        model,
        *data,
        epochs=rounds,
        batch_size=preset.batch_size,
        optimizer=preset.optimizer(steps),
        loss=partial(loss, smoothing=preset.smoothing),
        augment=preset.augment,
        progress=progress,
        seed=seed,
    )
    return _both_ways(model) if preset.both_ways else model


def _hard_part(images: np.ndarray, labels: np.ndarray, share: float) -> tuple:
    if share == 1:
        return images, labels
    thumbnails = np.divide(images[:, 3:25:2, 3:25:2], 255, dtype="float32")
    rows = head_start.hardest(thumbnails, labels, share=share)
    return images[rows], labels[rows]


def _network(preset: Preset, images: np.ndarray) -> keras.Model:
    model = preset.build()
    fixed = model.get_layer("fixed")
    size, _, _, filters = fixed.kernel.shape
    seen = keras.Function(model.inputs[0], fixed.input).call(tf.cast(images, tf.float32)).numpy()
    kernel = head_start.whitening_kernel(seen, size=size, filters=filters, power=preset.whitening)
    fixed.set_weights([kernel])
    for layer in model.layers:
        if preset.identity and layer.trainable and isinstance(layer, keras.layers.Conv2D):
            layer.kernel.assign(head_start.with_identity(layer.kernel.numpy()))
    return model


def _both_ways(model: keras.Model) -> keras.Model:
    """Average before the last layer, which is linear, so that the model still ends in it."""
    head, pixels = model.layers[-1], keras.Input(model.input_shape[1:])
    body = keras.Model(model.input, head.input, name="body")
    features = keras.layers.Average()([body(pixels), body(keras.ops.flip(pixels, axis=2))])
    return keras.Model(pixels, head(features), name=model.name)
