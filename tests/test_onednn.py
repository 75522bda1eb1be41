import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from cnnbook import analysis, scoring, training
from cnnbook.runtime import onednn

pytestmark = pytest.mark.slow

IMAGES = np.random.default_rng(0).random((3, 6, 6, 2), dtype="float32")


def without_xla(model):
    """On a GPU, predict would use XLA, which cannot compile the Python that notes the sizes."""
    model.jit_compile = False
    return model


@pytest.fixture
def model():
    stack = [layers.Conv2D(4, 3), layers.SeparableConv2D(3, 2), layers.GlobalAveragePooling2D()]
    return without_xla(keras.Sequential([keras.Input(IMAGES.shape[1:]), *stack]))


@pytest.fixture
def sizes(monkeypatch):
    """The batch sizes that reach TensorFlow's convolution, as it runs."""
    seen, convolve = [], tf.nn.convolution

    def noting(inputs, *args, **kwargs):
        note = tf.numpy_function(lambda x: seen.append(len(x)) or x, [inputs], inputs.dtype)
        with tf.control_dependencies([note]):
            return convolve(inputs, *args, **kwargs)

    monkeypatch.setattr(onednn, "is_in_use", lambda: True)
    monkeypatch.setattr(tf.nn, "convolution", noting)
    return seen


def test_no_interface_convolves_a_batch_of_one_and_the_outputs_are_the_same(model, sizes):
    expected = model(IMAGES).numpy()
    for run in (model, tf.function(model), lambda x: model.predict(x, verbose=0)):
        for count in (2, 3, 1):
            np.testing.assert_allclose(run(IMAGES[:count]), expected[:count], atol=1e-5)
    np.testing.assert_allclose(scoring.predict(model, IMAGES, batch_size=2), expected, atol=1e-5)
    alone, together = (analysis.saliency(model, IMAGES[:count])[0] for count in (1, 3))
    np.testing.assert_allclose(alone, together, atol=1e-5)
    analysis.exciting_inputs(model, model.layers[0].name, [0], steps=1)
    scoring.evaluate(model, IMAGES[:1], [0])
    data = tf.data.Dataset.from_tensor_slices((IMAGES, [0, 1, 2])).batch(2)
    training.train(model, data, validation=data)
    assert set(sizes) == {2, 3}


def test_predict_finds_a_lone_sequence_and_a_last_batch_of_one(sizes):
    model = without_xla(keras.Sequential([keras.Input((6, 2)), layers.Conv1D(4, 3)]))
    expected = model(IMAGES[:, 0]).numpy()
    for count, batch_size in [(3, 3), (2, 2), (3, 2), (1, 32)]:
        found = model.predict(IMAGES[:count, 0], batch_size, verbose=0)
        np.testing.assert_allclose(found, expected[:count], atol=1e-5)
    np.testing.assert_allclose(model.predict_on_batch(IMAGES[:1, 0]), expected[:1], atol=1e-5)
    assert set(sizes) == {2, 3}


def test_a_graph_for_any_batch_size_stays_plain_for_export(model):
    graph = tf.function(model).get_concrete_function(tf.TensorSpec(model.input_shape)).graph
    kinds = {op.type for op in graph.get_operations()}
    assert "Conv2D" in kinds and not kinds & {"ConcatV2", "If", "StatelessIf"}
