"""Fit a new last layer on a pretrained network, or a small CNN, and calibrate the result."""

from collections.abc import Callable
from functools import partial
from tempfile import TemporaryFile
from typing import NamedTuple

import keras
import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from cnnbook import models, saving, scoring, training
from cnnbook.files.pictures import read_square
from cnnbook.files.table_scale import TableScale
from cnnbook.tasks import inputs, keras_models
from cnnbook.tasks.classification import calibration, linear, rare_classes
from cnnbook.tasks.classification.pictures import familiarity
from cnnbook.tasks.classification.pictures.fine_tuning import Tuner
from cnnbook.tasks.classification.pictures.reading import Read
from cnnbook.tasks.inputs import Outputs
from cnnbook.tasks.task import Fitted, Settings

# The inverse strength of the penalty on the new layer's weights.
HEAD_C = 0.1
# Features computed with 8 bits move the gap between two logits by about 0.1, and seldom by this.
CLOSE_CALL = 0.5


class Training(NamedTuple):
    """The training pictures' features (or pixels), their labels, and their groups of copies."""

    features: np.ndarray
    labels: np.ndarray
    groups: np.ndarray


class Trained(NamedTuple):
    """A model, its features for any training rows, and logits for folds that it did not see."""

    model: keras.Model
    features_of: Callable[[np.ndarray], np.ndarray]
    folds: list[np.ndarray]
    logits: np.ndarray
    is_tuned: bool = False


def fit(
    read: Read,
    backbone: keras.Model | None,
    settings: Settings,
    learn: np.ndarray,
    test: np.ndarray,
    groups: np.ndarray,
) -> Fitted:
    """Train on a ``backbone``'s features or, without one, on pixels."""
    keras.utils.set_random_seed(settings.seed)
    dataset = read.dataset
    notes: list[str] = []
    data = Training(read.features[learn], np.array(dataset.labels)[learn], groups[learn])
    with linear.stopping_early(), TemporaryFile() as file:
        trained = _small(data, settings) if backbone is None else _frozen(backbone, data)
        if backbone is not None and settings.fine_tune:
            side, bits = backbone.input.shape[1], dataset.sensor_bits
            pictures = [dataset.inputs[row] for row in learn]
            reader = partial(read_square, side=side, sensor_bits=bits)
            tuner = Tuner(trained.model, backbone.name, reader, pictures, file, settings.progress)
            trained = _tuned(tuner, data, settings, notes) or trained
        classes = len(dataset.class_names)
        familiar = familiarity.fit(trained.features_of, len(learn), trained.folds, classes)
    if familiar is None:
        notes.append("There are too few pictures for the model to flag unfamiliar ones.")

    rows = np.concatenate(trained.folds)
    factor = calibration.factor(trained.logits, data.labels[rows], data.groups[rows])
    calibration.scale(trained.model, factor)
    adjustment = None
    if settings.balance:
        adjustment = rare_classes.logit_adjustment(data.labels, rows, factor * trained.logits)
    card = saving.Card(
        "picture",
        dataset.class_names,
        familiar=familiar,
        sensor_bits=dataset.sensor_bits,
        table_scale=dataset.table_scale or TableScale(),
        adjustment=adjustment,
    )
    if backbone is None:
        logits = scoring.predict(trained.model, read.features[test])
    else:
        margin = np.inf if trained.is_tuned else factor * CLOSE_CALL
        logits = _held_out_logits(trained.model, card, read, test, margin, settings.progress)
    outputs = [Outputs({"logits": row[np.newaxis]}) for row in logits]
    return Fitted(trained.model, card, outputs, {}, notes)


def fit_head(
    features: np.ndarray, labels: np.ndarray, folds: list[np.ndarray]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Give a dense layer's weights, and each fold's logits from a fit without that fold."""
    regression = LogisticRegression(C=HEAD_C, max_iter=1000)
    # On a small problem, NumPy's threads and SciPy's spend most of their time in each other's way.
    with threadpool_limits(1 if len(labels) < 10_000 else None):
        kernel, bias = linear.fit(regression, features, labels)
        return [kernel, bias], linear.out_of_fold_logits(regression, features, labels, folds)


def _held_out_logits(
    model: keras.Model,
    card: saving.Card,
    read: Read,
    rows: np.ndarray,
    margin: float,
    progress: bool,
) -> np.ndarray:
    """Apply the last layer to the stored features, and the whole model where the call is close.

    The score must be that of the saved model, so it decides wherever the two could differ.
    """
    logits = np.array(model.layers[-1](read.features[rows]))
    second, best = np.sort(logits + (card.adjustment or 0), axis=1)[:, -2:].T
    close = np.flatnonzero(best - second < margin)
    if len(close):
        pictures = [read.dataset.inputs[row] for row in rows[close]]
        runner = keras_models.runner(model, saving.Card("picture", card.class_names))
        outputs = inputs.run_pictures(runner, card, pictures, progress)
        logits[close] = [each.arrays["logits"][0] for each in outputs]
    return logits


def _frozen(backbone: keras.Model, data: Training) -> Trained:
    folds = linear.make_folds(data.labels, data.groups, linear.FOLDS)
    weights, logits = fit_head(data.features, data.labels, folds)
    head = keras.layers.Dense(data.labels.max().item() + 1, name="logits")
    model = keras.Model(backbone.input, head(backbone.output), name="picture_classifier")
    head.set_weights(weights)
    return Trained(model, lambda rows: data.features[rows], folds, logits)


def _tuned(tuner: Tuner, data: Training, settings: Settings, notes: list[str]) -> Trained | None:
    """Fine-tune, and give the result if it is better on validation. If not, undo it."""
    features, labels, groups = data
    validation = linear.make_folds(labels, groups, max(linear.FOLDS, len(labels) // 2_000))[0]
    if not len(validation):
        notes.append("There are too few pictures to validate fine-tuning, so it was left out.")
        return None
    rest = np.delete(np.arange(len(labels)), validation)
    head, frozen = tuner.model.layers[-1], tuner.tuned_part.get_weights()
    # Both sides of the comparison start from a head that has not seen the validation pictures.
    head.set_weights(fit_head(features[rest], labels[rest], folds=[])[0])
    weights = rare_classes.shortfalls(labels) if settings.balance else np.ones(labels.max() + 1)

    def validate() -> tuple[np.ndarray, float]:
        logits = np.asarray(head(tuner.features_of(validation)))
        is_right = (logits + np.log(weights)).argmax(axis=1) == labels[validation]
        return logits, float(np.average(is_right, weights=weights[labels[validation]]))

    _, before = validate()
    tuner.train(rest, labels, settings.seed)
    logits, after = validate()
    note = f"Fine-tuning moved the validation score from {before:.1%} to {after:.1%}"
    if after > before:
        notes.append(f"{note}, and was kept.")
        return Trained(tuner.model, tuner.features_of, [validation], logits, is_tuned=True)
    notes.append(f"{note}, so it was not kept.")
    tuner.tuned_part.set_weights(frozen)
    return None


def _small(data: Training, settings: Settings) -> Trained:
    pixels, labels, groups = data
    validation = linear.make_folds(labels, groups, max(10, len(labels) // 1_000))[0]
    rest = np.delete(np.arange(len(labels)), validation)
    classes = labels.max().item() + 1
    model = models.small_picture_cnn(classes, side=pixels.shape[1])
    # A small folder needs many epochs, and a large one few.
    epochs = max(5, 300 / training.count_steps(len(rest), 1, 32))
    training.train(
        model,
        pixels[rest],
        labels[rest],
        epochs=epochs,
        batch_size=32,
        progress=settings.progress,
        seed=settings.seed,
    )
    body = saving.without_last_layer(model)
    logits = (
        scoring.predict(model, pixels[validation]) if len(validation) else np.zeros((0, classes))
    )
    return Trained(model, lambda rows: scoring.predict(body, pixels[rows]), [validation], logits)
