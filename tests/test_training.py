import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from keras import layers

from cnnbook import scoring, training
from cnnbook.loop.batches import Arrays

rng = np.random.default_rng(0)
INPUTS = rng.normal(size=(40, 5)).astype("float32")
LABELS = INPUTS[:, :3].argmax(axis=1)


def linear(**options):
    keras.utils.set_random_seed(0)
    return keras.Sequential([keras.Input((5,)), layers.Dense(3, **options)])


@pytest.mark.parametrize(
    "options",
    [{}, {"activation": "softmax"}, {"kernel_regularizer": "l2", "kernel_constraint": "unit_norm"}],
)
def test_takes_the_same_steps_as_keras_fit(options):
    ours, theirs = linear(**options), linear(**options)
    history = training.train(
        ours, INPUTS, LABELS, epochs=3, batch_size=40, optimizer=keras.optimizers.SGD(0.5, 0.9)
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits="activation" not in options)
    theirs.compile(keras.optimizers.SGD(0.5, 0.9), loss, metrics=["accuracy"])
    expected = theirs.fit(INPUTS, LABELS, epochs=3, batch_size=40, verbose=0).history
    np.testing.assert_allclose(ours.get_weights()[0], theirs.get_weights()[0], atol=1e-5)
    np.testing.assert_allclose(history["loss"], expected["loss"], atol=1e-5)
    np.testing.assert_allclose(history["accuracy"], expected["accuracy"], atol=1e-5)


def test_the_seed_alone_decides_the_order():
    def weights(seed):
        model = linear()
        training.train(model, INPUTS, LABELS, batch_size=8, seed=seed)
        return model.get_weights()[0]

    first = weights(1)
    assert np.array_equal(first, weights(1))
    assert not np.array_equal(first, weights(2))


@settings(derandomize=True, max_examples=50)
@given(st.integers(1, 30), st.integers(1, 50))
def test_each_pass_holds_every_example_once(examples, batch_size):
    batches = Arrays(np.arange(examples), np.arange(examples), batch_size).forever(seed=0)
    passes = np.concatenate([next(batches)[0] for _ in range(examples)]).reshape(-1, examples)
    assert (np.sort(passes) == np.arange(examples)).all()


def test_reports_validation_and_stops_when_asked():
    model = linear()
    history = training.train(
        model,
        INPUTS,
        LABELS,
        epochs=50,
        batch_size=8,
        validation=(INPUTS, LABELS),
        report_every=35,
        on_report=lambda history: len(history["step"]) == 2,
    )
    assert history["step"] == [35, 70]
    assert history["val_accuracy"][-1] == scoring.accuracy(model, INPUTS, LABELS)


def test_trains_a_subclassed_model_with_two_float64_inputs():
    class Sum(keras.Model):
        def __init__(self):
            super().__init__()
            self.dense = layers.Dense(3)

        def call(self, inputs):
            return self.dense(inputs[0] + inputs[1])

    halves = [INPUTS.astype("float64") / 2] * 2
    history = training.train(Sum(), halves, LABELS, epochs=30, batch_size=20, learning_rate=0.2)
    assert history["accuracy"][-1] > 0.9


def test_augmentation_reaches_the_model():
    model = linear()
    kernel = model.get_weights()[0]
    training.train(model, INPUTS, LABELS, batch_size=8, augment=tf.zeros_like)
    assert np.array_equal(model.get_weights()[0], kernel)
    assert model.get_weights()[1].any()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (LABELS + 1, "label 3, but the model has 3 outputs"),
        (LABELS - 1, "label -1"),
        (np.eye(3)[LABELS], "one-hot"),
        (LABELS + 0.5, "must be integers"),
        (LABELS[:-1], "39 labels"),
    ],
)
def test_refuses_bad_labels_before_any_step(labels, message):
    model = linear()
    with pytest.raises(ValueError, match=message):
        training.train(model, INPUTS, labels)
    assert not model.get_weights()[1].any()


def test_refuses_bad_validation_labels():
    with pytest.raises(ValueError, match="label 3"):
        training.train(linear(), INPUTS, LABELS, validation=(INPUTS, LABELS + 1))


def test_stops_on_a_loss_that_is_not_finite():
    inputs = INPUTS.copy()
    inputs[7, 0] = np.nan
    with pytest.raises(FloatingPointError, match="by step 32"):
        training.train(linear(), inputs, LABELS, epochs=1000, batch_size=8, report_every=100)


def test_float16_gets_loss_scaling():
    def faint(labels, outputs):
        return 1e-8 * scoring.cross_entropy(labels, outputs)

    keras.config.set_dtype_policy("mixed_float16")
    try:
        model = linear()
    finally:
        keras.config.set_dtype_policy("float32")
    optimizer = keras.optimizers.SGD(1e7)
    training.train(model, INPUTS, LABELS, batch_size=40, loss=faint, optimizer=optimizer)
    twin = linear()
    training.train(twin, INPUTS, LABELS, batch_size=40, optimizer=keras.optimizers.SGD(0.1))
    np.testing.assert_allclose(model.get_weights()[1], twin.get_weights()[1], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "epochs": [0, -1, np.nan, np.inf],
        "batch_size": [0, -1, 2.5],
        "learning_rate": [0, -0.1, np.nan],
        "report_every": [0, -1, 1.5],
        "steps_per_epoch": [0, -1],
    }.items(),
)
def test_refuses_numbers_that_would_train_nothing(name, values):
    for value in values:
        with pytest.raises(ValueError, match=f"{name} must be"):
            training.train(linear(), INPUTS, LABELS, **{name: value})


def test_the_smallest_share_of_an_epoch_is_one_step():
    assert training.train(linear(), INPUTS, LABELS.tolist(), epochs=1e-9)["step"] == [1]
