"""The boxes and masks that each format gives, against the shapes that were drawn."""

import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_masks

from cnnbook.errors import InputError
from cnnbook.files.sources import read_source
from tests import cases
from tests.cases import place, scene

# No side runs through the centres of pixels, where either answer would be right.
TRIANGLE = [10, 10, 80, 20, 34, 70]


def number_of(picture):
    return int(picture.stem.rpartition("_")[2])


@pytest.mark.parametrize("name", ["yolo", "yolo_flat", "voc", "coco", "labelme"])
def test_each_box_is_on_its_object(tmp_path, name):
    dataset = read_source(cases.write(name, tmp_path))
    names = ["猫", "牛"] if name == "voc" else ["square", "disc"]
    for picture, target in zip(dataset.inputs, dataset.targets, strict=True):
        if picture.stem == "empty":
            assert target.boxes.shape == (0, 4)
        else:
            _, kind, box, _ = scene(number_of(picture))
            np.testing.assert_allclose(target.boxes[0], box, atol=1e-3)
            assert dataset.class_names[target.labels[0]] == names[kind]
            assert target.boxes.max() <= 96


@pytest.mark.parametrize("name", ["mask_folders", "mask_suffix", "mask_jpeg", "mask_palette"])
def test_each_mask_is_on_its_object(tmp_path, name):
    dataset = read_source(cases.write(name, tmp_path))
    for picture, target in zip(dataset.inputs, dataset.targets, strict=True):
        _, kind, _, drawn = scene(number_of(picture))
        label = 1 if len(dataset.class_names) == 2 else kind + 1
        assert np.mean(target.read() == label * (np.array(drawn) > 0)) > 0.985


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("input/{n}.png", "output/{n}.png"),
        ("原图/{n}.jpg", "标注/{n}.bmp"),
        ("case{n}/image.png", "case{n}/mask.png"),
        ("img_{n}.jpg", "mask_{n}.png"),
        ("{n}_sat.jpg", "{n}_mask.png"),
        ("PNGImages/Ped{n}.png", "PedMasks/Ped{n}_mask.png"),
        ("{part}/{m}.png", "{part}_labels/{m}_L.png"),
        ("images/{part}/{m}.jpg", "annotations/{part}/{m}.png"),
        ("segmentation/seg_{part}/x/{m}.jpg", "segmentation/seg_{part}/y/{m}.png"),
    ],
)
def test_masks_find_their_own_pictures(tmp_path, picture, mask):
    drawn = {}
    for n in range(12):
        names = {"n": n, "m": n % 6, "part": "train" if n < 6 else "val"}
        scene(n)[0].save(path := place(tmp_path / picture.format(**names)))
        drawn[path] = scene(n)[3]
        drawn[path].save(place(tmp_path / mask.format(**names)))
    dataset = read_source(tmp_path)
    assert set(dataset.inputs) == set(drawn)
    assert sum(dataset.held_out) == (6 if "{part}" in picture else 0)
    for path, target in zip(dataset.inputs, dataset.targets, strict=True):
        np.testing.assert_array_equal(255 * target.read(), drawn[path])


@pytest.mark.parametrize("ending", ["png", "jpg"])
@pytest.mark.parametrize("names", [("mask", "no_mask"), ("mask", "normal"), ("labels", "bottles")])
def test_classes_with_the_names_of_masks_and_the_same_numbers_stay_classes(tmp_path, names, ending):
    for n in range(12):
        cases.noise(n).save(place(tmp_path / f"{names[n % 2]}/{n // 2}.{ending}"))
    assert read_source(tmp_path).class_names == sorted(names)


@pytest.mark.parametrize("ending", ["png", "jpg"])
def test_thin_digits_are_no_masks_of_others(tmp_path, ending):
    for value, name, number in cases.TWO_DIGITS:
        cases.digit(tmp_path / f"{name}/{number}.{ending}", value, number)
    assert read_source(tmp_path).class_names == ["one", "zero"]


def write_coco(folder, *objects):
    cases.noise(0).resize((96, 80)).save(folder / "a.jpg")
    items = [
        {"id": n, "image_id": 5, "category_id": n + 1, **item} for n, item in enumerate(objects)
    ]
    document = {
        "images": [{"id": 5, "file_name": "a.jpg", "width": 96, "height": 80}],
        "categories": [{"id": 1, "name": "first"}, {"id": 2, "name": "second"}],
        "annotations": items,
    }
    (folder / "a_coco.json").write_text(json.dumps(document))
    return folder


def test_polygons_ask_and_then_give_cocos_own_mask_or_box(tmp_path):
    write_coco(tmp_path, {"segmentation": [TRIANGLE]})
    with pytest.raises(InputError, match="--task detection or --task segmentation"):
        read_source(tmp_path)
    (boxes,) = read_source(tmp_path, task="detection").targets
    np.testing.assert_allclose(boxes.boxes, [[10, 10, 80, 70]])
    dataset = read_source(tmp_path, task="segmentation")
    expected = coco_masks.decode(coco_masks.frPyObjects([TRIANGLE], 80, 96))[..., 0]
    assert dataset.class_names == ["background", "first"]
    assert np.sum(dataset.targets[0].read() != expected) < 0.02 * expected.sum()


def test_run_lengths_are_unpacked_as_coco_packs_them(tmp_path):
    expected = (np.array(cases.noise(3).resize((96, 80)))[..., 0] > 150).astype("uint8")
    code = coco_masks.encode(np.asfortranarray(expected))
    outline = {"size": code["size"], "counts": code["counts"].decode()}
    write_coco(tmp_path, {"segmentation": outline, "bbox": [0, 0, 96, 80], "iscrowd": 1})
    (mask,) = read_source(tmp_path, task="segmentation").targets
    np.testing.assert_array_equal(mask.read(), expected)
    assert read_source(tmp_path, task="detection").targets[0].difficult.tolist() == [True]


def test_a_large_object_does_not_hide_a_small_one(tmp_path):
    wall = [0, 0, 96, 0, 96, 80, 0, 80]
    write_coco(tmp_path, {"segmentation": [TRIANGLE]}, {"segmentation": [wall]})
    mask = read_source(tmp_path, task="segmentation").targets[0].read()
    assert (mask[30, 35], mask[0, 0]) == (1, 2)


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({"bbox": [1, 1, 9, 9], "category_id": 8}, "category_id 8"),
        ({"bbox": [1, 1, 9, 9, 0.4]}, "rotated"),
        ({"bbox": [90, 1, 40, 9]}, "outside"),
        ({"bbox": "all"}, "not in COCO's form"),
    ],
)
def test_a_fault_in_coco_names_its_annotation(tmp_path, item, cause):
    with pytest.raises(InputError, match=rf"a_coco\.json, annotation 0.*{cause}"):
        read_source(write_coco(tmp_path, item))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 0.9 0.5 0.6 0.2", "outside"),
        ("0 48 48 20 20", "outside"),
        ("0 nan 0.5 0.2 0.2", "outside"),
        ("2 0.5 0.5 0.2 0.2", "class 2"),
        ("0 0.5 0.5 0.2 0.2 0.7", "rotated"),
        ("0 .5 .1 .9 .5 .5 .9 .1 .5", "rotated"),
        ("disc 0.5 0.5 0.2 0.2", "not a class number"),
    ],
)
def test_a_fault_in_yolo_names_its_file_and_line(tmp_path, line, cause):
    with (cases.write("yolo_flat", tmp_path) / "disc_7.txt").open("a") as file:
        file.write(line)
    with pytest.raises(InputError, match=rf"disc_7\.txt, line 2.*{cause}"):
        read_source(tmp_path)


def test_yolo_as_windows_saves_it_and_with_the_parts_that_its_settings_name(tmp_path):
    for n in range(6):
        folder = "summer" if n < 4 else "winter"
        scene(n)[0].save(place(tmp_path / f"images/{folder}/{n % 4}.JPG"))
        line = cases.yolo_line(n % 2, scene(n)[2]).replace("\n", "\r\n\r\n")
        place(tmp_path / f"labels/{folder}/{n % 4}.txt").write_bytes(line.encode("utf-8-sig"))
    settings = "train: D:\\x\\images\\summer\nval: images/winter\nnames:\n  0: no\n  1: 01\n"
    (tmp_path / "data.yaml").write_text(settings)
    dataset = read_source(tmp_path, task="detection")
    assert dataset.class_names == ["01", "no"] and dataset.held_out == [False] * 4 + [True] * 2
    np.testing.assert_allclose(dataset.targets[5].boxes, [scene(5)[2]], atol=1e-3)


def test_a_label_whose_picture_is_missing_goes_to_no_namesake(tmp_path):
    cases.write("yolo", tmp_path)
    (tmp_path / "valid/labels/empty.txt").write_text("0 .5 .5 .2 .2")
    dataset = read_source(tmp_path)
    assert not len(
        dataset.targets[dataset.inputs.index(tmp_path / "train/images/empty.jpg")].labels
    )
    assert "empty.txt" in "".join(dataset.notes)


def test_a_folder_with_no_annotations_is_unlabelled_and_not_background(tmp_path):
    cases.noise(0).save(place(cases.write("yolo", tmp_path) / "test/images/a.jpg"))
    dataset = read_source(tmp_path)
    assert (len(dataset.inputs), sum(dataset.held_out)) == (41, 10)
    assert "a.jpg" in "".join(dataset.notes)


def test_pascal_vocs_lists_are_its_split(tmp_path):
    cases.write("voc", tmp_path)
    lists = {"train": range(20), "val": range(20, 28), "trainval": range(28), "test": range(28, 40)}
    for name, numbers in lists.items():
        place(tmp_path / f"ImageSets/Main/{name}.txt").write_text("\n".join(map(str, numbers)))
    for split, expected in [(None, (40, 12)), ("train,val", (28, 8)), ("none", (41, 0))]:
        dataset = read_source(tmp_path, split=split)
        assert (len(dataset.inputs), sum(dataset.held_out)) == expected


def test_annotations_outrank_a_table_but_not_class_folders(tmp_path):
    cases.write("voc", tmp_path)
    cases.table(tmp_path / "a.csv", [("file", "label"), *((f"{n}.jpg", n % 2) for n in range(40))])
    assert read_source(tmp_path).format == "voc"
    for path in [*tmp_path.glob("[0-9]*")]:
        path.rename(place(tmp_path / ["cat", "cow"][int(path.stem) % 2] / path.name))
    with pytest.raises(InputError, match="--task classification or --task detection"):
        read_source(tmp_path)
    assert read_source(tmp_path, task="classification").class_names == ["cat", "cow"]


def test_two_kinds_of_annotation_are_a_question(tmp_path):
    for n, kind, box, _ in cases.scenes(cases.write("voc", tmp_path), "{n}.jpg"):
        (tmp_path / f"{n}.txt").write_text(cases.yolo_line(kind, box))
    with pytest.raises(InputError, match="--format yolo or --format voc"):
        read_source(tmp_path)
    assert read_source(tmp_path, format="yolo").class_names == ["0", "1"]


def test_labelmes_circles_and_polygons_are_drawn_and_its_points_counted(tmp_path):
    Image.new("RGB", (96, 96)).save(tmp_path / "a.png")
    shapes = [
        {"label": "ball", "points": [[70, 70], [80, 70]], "shape_type": "circle"},
        {"label": "sail", "points": np.reshape(TRIANGLE, (3, 2)).tolist()},
        {"label": "eye", "points": [[5, 5]], "shape_type": "point"},
    ]
    (tmp_path / "a.json").write_text(json.dumps({"imagePath": "C:\\old.png", "shapes": shapes}))
    dataset = read_source(tmp_path, task="segmentation")
    assert dataset.class_names == ["background", "ball", "sail"]
    areas = np.bincount(dataset.targets[0].read().ravel())
    assert areas[1:] == pytest.approx([np.pi * 100, 2000], rel=0.03)
    assert "a.json, shape 3" in "".join(dataset.notes)
