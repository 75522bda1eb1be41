import json
import sys

import keras
import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import jaccard_score

from benchmarks import annotated
from benchmarks import segmentation as benchmark
from cnnbook import models, segmentation
from cnnbook.files.in_memory import Pixels

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("classes", [2, 5, 40])
def test_iou_equals_scikit_learns_and_kerass(classes):
    random = np.random.default_rng(classes)
    masks, predicted = random.integers(0, classes, (2, 3, 20, 30), dtype="uint8")
    masks[:, :4] = 255
    # One more class is neither present nor predicted, and must not count.
    ours = segmentation.class_iou(segmentation.pixel_confusion(masks, predicted, classes + 1))
    expected = jaccard_score(masks[:, 4:].ravel(), predicted[:, 4:].ravel(), average=None)
    np.testing.assert_allclose(ours, [*expected, np.nan])
    metric = keras.metrics.MeanIoU(classes + 1, ignore_class=255)
    assert np.nanmean(ours) == pytest.approx(float(metric(masks.astype(int), predicted)), abs=1e-6)


@pytest.mark.parametrize("skips", [True, False])
def test_a_unet_gives_logits_for_every_pixel_of_any_size(skips):
    model = models.unet(3, skips=skips)
    assert model(np.zeros((2, 32, 48, 3))).shape == (2, 32, 48, 3)
    assert sum(isinstance(layer, keras.layers.Concatenate) for layer in model.layers) == 4 * skips


def test_training_takes_its_steps_from_few_examples_and_ignores_255():
    images = np.random.default_rng(0).normal(size=(3, 8, 8, 1)).astype("float32")
    truth = (images[..., 0] > 0).astype("uint8")
    masks = truth.copy()
    masks[:, 2:] = 255
    layer = keras.layers.Conv2D(2, 1, kernel_initializer="zeros")
    model = keras.Sequential([keras.Input((8, 8, 1)), layer])
    segmentation.train(model, [images], masks, steps=50, learning_rate=0.1)
    assert int(model.optimizer.iterations) == 50
    assert np.mean(np.argmax(model(images), axis=-1) == truth) > 0.9


@pytest.mark.parametrize(
    ("shape", "classes", "expected"),
    [
        ((400, 500), 2, (288, 352)),
        ((4000, 3000), 2, (384, 288)),
        ((4000, 4000), 64, (160, 160)),
        ((8, 8), 2, (160, 160)),
        ((9, 900), 2, (64, 320)),
    ],
)
def test_the_working_shape_keeps_the_proportions_within_a_bounded_area(shape, classes, expected):
    assert benchmark.working_shape([Pixels("a", Image.new("1", shape[::-1]))], classes) == expected


def test_logits_are_enlarged_as_keras_enlarges_them():
    logits = np.random.default_rng(0).normal(size=(5, 7, 3)).astype("float32")
    expected = np.argmax(keras.ops.image.resize(logits, (23, 31)), axis=-1)
    np.testing.assert_array_equal(benchmark.enlarged_mask(logits, (23, 31)), expected)


def test_the_benchmark_learns_pictures_of_mixed_sizes(tmp_path, monkeypatch, capsys, weights_of):
    random = np.random.default_rng(0)
    for number in range(10):
        mask = np.zeros(random.integers(50, 90, 2), "uint8")
        top, left = random.integers(0, 20, 2)
        mask[top : top + 30, left : left + 30] = 255
        Image.fromarray(mask).save(tmp_path / f"{number}.png")
        Image.fromarray(mask).save(tmp_path / f"{number}.jpg")
    monkeypatch.setattr(benchmark, "PIXELS", 16 * 160**2)
    monkeypatch.setattr(benchmark, "STEPS", 60)
    monkeypatch.delattr(annotated, "record")
    command = ["", tmp_path, tmp_path, "--json", "--weights", weights_of("convnext_tiny")]
    monkeypatch.setattr(sys, "argv", list(map(str, command)))
    annotated.main("segmentation", benchmark.arguments(), benchmark.run)
    results = json.loads(capsys.readouterr().out)
    assert (results["trained_on"], results["scored"]) == (8, 2)
    assert results["mean_iou"] == pytest.approx(np.mean([*results["iou"].values()]))
    assert results["mean_iou"] > 0.85
