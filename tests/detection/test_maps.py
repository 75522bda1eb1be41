"""Boxes to maps and back, duplicates, crops and losses."""

import numpy as np
import pytest
import tensorflow as tf
from scipy.special import logit

from cnnbook import detection, models
from cnnbook.loop.crops import choose_crops

# Tiny, tall, wide and overlapping the tall one, and in a corner.
BOXES = np.array([[101, 9, 104, 14], [20, 4, 50, 124], [10, 80, 120, 110], [0, 0, 9, 9]], "float32")
LABELS = np.array([0, 1, 1, 2])


def test_the_targets_give_back_their_boxes():
    heatmaps, box_maps = detection.make_targets(BOXES, LABELS, side=128, classes=3)
    found = detection.find_objects(logit(heatmaps), box_maps[..., :4])
    order = np.argsort(found.boxes[:, 0])
    np.testing.assert_allclose(found.boxes[order], BOXES[[3, 2, 1, 0]], atol=1e-3)
    assert found.labels[order].tolist() == [2, 1, 1, 0]
    assert found.scores.tolist() == [1] * 4


@pytest.mark.parametrize("box", BOXES)
def test_an_object_of_any_size_weighs_about_one_and_has_several_cells(box):
    _, box_maps = detection.make_targets(box[None], [0], side=128, classes=1)
    assert 0.9 < box_maps[..., 4].sum() <= 1
    assert np.count_nonzero(box_maps[..., 4]) > 1


def test_a_picture_without_objects_has_finite_losses_and_no_boxes():
    heatmaps, box_maps = detection.make_targets(BOXES[:0], LABELS[:0], side=32, classes=2)
    logits, numbers = np.full((4, 4, 2), -9, "float32"), np.ones((4, 4, 4), "float32")
    assert 0 <= detection.heatmap_loss(heatmaps, logits) < 1e-6
    assert detection.box_loss(box_maps, numbers) == 0
    assert detection.find_objects(logits, numbers).boxes.shape == (0, 4)


def test_on_targets_of_zero_and_one_the_heatmap_loss_is_the_focal_loss_of_keras():
    random = np.random.default_rng(0)
    heatmaps = (random.random((50, 1)) < 0.2).astype("float32")
    logits = random.normal(0, 2, (50, 1)).astype("float32")
    theirs = tf.keras.losses.binary_focal_crossentropy(heatmaps, logits, from_logits=True)
    ours = detection.heatmap_loss(heatmaps, logits) * (heatmaps.sum() + 1)
    assert float(ours) == pytest.approx(np.sum(theirs), rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_suppression_is_tensorflows_within_each_class(seed):
    random = np.random.default_rng(seed)
    start = random.uniform(0, 30, (80, 2))
    boxes = np.hstack([start, start + random.uniform(15, 30, (80, 2))]).astype("float32")
    labels, scores = random.integers(0, 2, 80), random.random(80).astype("float32")
    kept = detection.non_max_suppression(detection.Detections(boxes, labels, scores))
    for label in range(2):
        own = labels == label
        theirs = tf.image.non_max_suppression(boxes[own], scores[own], 100, 0.5).numpy()
        np.testing.assert_array_equal(kept.boxes[kept.labels == label], boxes[own][theirs])
    assert len(kept.boxes) < 80


def test_a_box_stays_on_its_object_in_every_crop():
    mask = np.zeros((128, 128), "uint8")
    mask[10:70, 4:40] = 1
    outcomes = set()
    for crop in choose_crops(1, 40, smallest=0.5):
        boxes, kept = detection.view_boxes(crop, np.array([[4, 10, 40, 70]]), side=128)
        outcomes.add(bool(kept[0]))
        if kept[0]:
            rows, columns = np.nonzero(crop.cut(mask, (128, 128)))
            seen = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            np.testing.assert_allclose(boxes[0], seen, atol=1)
    assert outcomes == {True, False}


@pytest.mark.slow
def test_a_head_learns_to_find_squares():
    tf.keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    starts = random.integers(0, 5, (60, 2))
    boxes = [8.0 * np.array([[*start, *(start + 3)]]) for start in starts]
    labels = [np.zeros(1, int)] * 60
    fine = np.zeros((60, 8, 8, 8), "float32")
    for maps, (x, y) in zip(fine, starts, strict=True):
        maps[y : y + 3, x : x + 3] = 1
    features = [fine, fine[:, ::2, ::2], fine[:, ::4, ::4]]
    pairs = [detection.make_targets(own, [0], side=64, classes=1) for own in boxes]
    head = models.detection_head(1, channels=(8, 8, 8))
    detection.train(head, features, [np.stack(x) for x in zip(*pairs, strict=True)], steps=100)
    found = list(map(detection.find_objects, *head.predict_on_batch(features)))
    assert detection.average_precisions(found, boxes, labels)[0] > 0.9
