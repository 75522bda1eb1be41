from collections import Counter

import keras
import numpy as np
import pytest

from cnnbook.loop.crops import Crop, choose_crops, cut_crops, frozen_maps


@pytest.mark.parametrize(("pictures", "count"), [(1, 5), (7, 30), (500, 20)])
def test_crops_are_shared_evenly_and_lie_inside_their_pictures(pictures, count):
    crops = choose_crops(pictures, count, smallest=0.5, seed=pictures)
    shares = Counter(crop.picture for crop in crops)
    assert len(crops) == count
    assert len(shares) == min(pictures, count)
    assert max(shares.values()) - min(shares.values()) <= 1
    assert {crop.picture for crop in crops if crop[1:5] == (0, 0, 1, 1)} == set(shares)
    assert {crop.mirrored for crop in crops} == {False, True}
    for crop in crops:
        assert 0 <= crop.left <= crop.right - 0.499 <= 0.501
        assert 0 <= crop.top <= crop.bottom - 0.499 <= 0.501


def test_a_view_is_the_slice_that_it_names():
    mask = np.arange(48, dtype="uint8").reshape(6, 8)
    crop = Crop(0, left=0.25, top=0.5, right=0.75, bottom=1, mirrored=True)
    np.testing.assert_array_equal(crop.cut(mask, (3, 4)), mask[3:, 2:6][:, ::-1])


def test_a_mask_stays_under_its_picture_and_gains_no_class():
    mask = np.zeros((60, 90), "uint8")
    mask[10:40, 20:50] = 200
    crops = choose_crops(1, 8)
    masks = cut_crops(crops, lambda _: mask, (32, 48))
    pictures = cut_crops(crops, lambda _: np.dstack([mask] * 3), (32, 48))
    assert set(np.unique(masks)) == {0, 200}
    assert np.mean((pictures[..., 0] > 100) == (masks > 0)) > 0.99


def test_frozen_maps_equal_the_outputs():
    image = keras.Input((8, 8, 3))
    model = keras.Model(image, [keras.layers.MaxPooling2D(size)(image) for size in (2, 4)])
    images = np.random.default_rng(0).integers(0, 256, (6, 8, 8, 3), dtype="uint8")
    for ours, expected in zip(frozen_maps(model, images), model(images), strict=True):
        np.testing.assert_array_equal(ours, expected)
