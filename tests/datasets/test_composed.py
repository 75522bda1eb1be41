import hashlib

import numpy as np
import pytest
from scipy import ndimage

from cnnbook import datasets
from cnnbook.datasets import composed
from cnnbook.datasets.photographs import ARCHIVE, PARTS, Photograph

ALL_CLASSES = (*datasets.PHOTO_CLASSES, "other")


def test_the_bundle_is_under_8_mb_and_every_whole_photograph_is_credited():
    assert ARCHIVE.stat().st_size < 8e6
    credits = (ARCHIVE.parent / "README.md").read_text(encoding="utf-8")
    for name in [*(each.name for each in datasets.landscapes()), *datasets.SAMPLE_PHOTOGRAPHS]:
        assert f"`{name}`" in credits


def test_no_photograph_is_in_the_bundle_twice():
    everything = datasets.cutouts(classes=ALL_CLASSES) + datasets.landscapes()
    assert len({each.name for each in everything}) == len(everything)
    assert len({hashlib.sha256(each.pixels).digest() for each in everything}) == len(everything)


@pytest.mark.parametrize("word", ["penguin", "gnu", "heron", "apple_", "rabbit", "guitar"])
def test_objects_that_look_alike_share_a_part(word):
    parts = [each.part for each in datasets.cutouts(classes=ALL_CLASSES) if word in each.name]
    assert len(parts) > 1
    assert len(set(parts)) == 1


@pytest.mark.parametrize("part", PARTS)
def test_scenes_use_only_the_photographs_of_their_part(part, monkeypatch):
    used = []

    def landscapes(*arguments):
        used.extend(found := datasets.landscapes(*arguments))
        return found

    monkeypatch.setattr(composed, "landscapes", landscapes)
    scenes = datasets.scenes(40, part, size=32, objects=2)
    cutouts = {each.name: each for each in datasets.cutouts()}
    used += [cutouts[name] for names in scenes.names for name in names]
    assert {each.part for each in used} == {part}
    assert {each.kind for each in used} == {*datasets.PHOTO_CLASSES, *datasets.LANDSCAPE_KINDS}


def test_a_seed_fixes_the_scenes_whatever_their_count():
    few, many, other = datasets.scenes(3), datasets.scenes(5), datasets.scenes(3, seed=1)
    assert np.array_equal(few.images, many.images[:3])
    assert not np.array_equal(few.masks, other.masks)


def test_masks_mark_the_pixels_that_stay_when_the_landscape_changes():
    green, water = (
        datasets.scenes(12, size=(80, 120), objects=(1, 3), backgrounds=[kind])
        for kind in ("green", "water")
    )
    assert np.array_equal(green.masks, water.masks)
    same = np.abs(green.images.astype(int) - water.images).max(axis=-1) < 8
    inside = ndimage.binary_erosion(green.masks > 0, np.ones((1, 5, 5)))
    assert same[inside].mean() > 0.98
    assert same[green.masks == 0].mean() < 0.05


def test_boxes_just_hold_the_visible_pixels():
    made = datasets.scenes(60, size=(64, 96), objects=(2, 4), scale=(0.3, 1))
    assert made.labels.tolist() == [labels[0] for labels in made.box_labels]
    for mask, boxes, labels in zip(made.masks, made.boxes, made.box_labels, strict=True):
        assert set(np.unique(mask)) - {0} == set(labels + 1)
        for label in set(labels):
            rows, columns = ndimage.find_objects(mask)[label]
            own = boxes[labels == label]
            extent = [*own[:, :2].min(axis=0), *own[:, 2:].max(axis=0)]
            assert extent == [columns.start, rows.start, columns.stop, rows.stop]


def test_a_class_can_be_tied_to_a_kind_of_landscape():
    classes = ["bird", "mammal"]
    tied = datasets.scenes(6, classes=classes, backgrounds={"bird": "water", "mammal": "green"})
    for label, kind in enumerate(["water", "green"]):
        alone = datasets.scenes(6, classes=classes, backgrounds=[kind])
        assert np.array_equal(tied.images[label::2], alone.images[label::2])


def test_the_colour_of_transparent_pixels_makes_no_halo(monkeypatch):
    square = np.full((60, 60, 4), [255, 255, 255, 0], "uint8")
    square[15:45, 15:45] = [0, 0, 0, 255]
    night = np.zeros((99, 99, 3), "uint8")
    monkeypatch.setattr(composed, "cutouts", lambda *_: [Photograph("", "bird", "", square)])
    monkeypatch.setattr(composed, "landscapes", lambda *_: [Photograph("", "", "", night)])
    made = datasets.scenes(5, classes=["bird"])
    assert made.masks.any()
    assert not made.images.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"part": "val"}, "validation"),
        ({"classes": ["birds"]}, "'birds' is not one of bird"),
        ({"backgrounds": ["snow"]}, "earth, green, water"),
        ({"objects": 0}, "at least 1"),
        ({"scale": (0.5, 2)}, "up to 1"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        datasets.scenes(1, **options)
