"""What ``cnnbook train --dry-run`` reads, or asks, for each of the cases."""

import json
import subprocess
import sys

import pytest

from cnnbook.cli import main
from tests import cases

TWO = ["one", "zero"]
SHAPES = ["disc", "square"]
# The case, its options, the task, the examples, those held out, the classes, and part of a note.
READ = [
    (
        "masks_beside",
        "--task classification",
        "classification",
        100,
        None,
        ["crack", "hole"],
        "masks of other pictures: 100",
    ),
    ("masks_beside", "--task segmentation", "segmentation", 100, None, ["0", "255"], ""),
    (
        "uneven_depth",
        "--classes leaf",
        "classification",
        80,
        None,
        ["fuji", "gala", "kiwi", "leek"],
        "",
    ),
    ("uneven_depth", "--classes top", "classification", 80, None, ["fruit", "greens"], ""),
    ("days", "--format picture-table", "classification", 40, None, ["one", "zero"], ""),
    ("days", "--format folders", "classification", 40, None, ["day1", "day2"], "labels.csv"),
    ("copy_names", "", "classification", 42, None, ["one", "zero"], ""),
    (
        "partial_copy",
        "--classes leaf",
        "classification",
        58,
        None,
        ["one", "zero"],
        "further out: 20",
    ),
    ("missing_listed", "", "classification", 39, None, ["one", "zero"], "one/3.png"),
    ("look_alike", "", "classification", 200, 50, ["cracked", "sound"], ""),
    (
        "tags",
        "--task classification",
        "classification",
        60,
        None,
        ["0", "0 1", "0 2", "1", "1 0", "2"],
        "",
    ),
    ("exposures", "", "classification", 80, None, ["bright", "dim"], "4,095"),
    ("gbk", "--encoding gbk", "classification", 40, None, ["不合格", "合格"], ""),
    ("two_tables", "", "classification", 800, 200, ["bad", "good"], ""),
    ("split_gap", "", "classification", 800, 200, ["bad", "good"], "row 601"),
    ("flags", "--label sentiment", "classification", 800, None, ["bad", "good"], ""),
    ("flags", "--label one-hot", "classification", 800, None, ["from_desktop", "from_mobile"], ""),
    ("yolo", "", "detection", 41, 10, SHAPES, "3.txt, line 2"),
    ("yolo", "--split none", "detection", 41, None, SHAPES, "empty.jpg"),
    ("yolo_flat", "", "detection", 40, None, SHAPES, ""),
    ("yolo_flat", "--task classification", "classification", 40, None, SHAPES, ""),
    ("voc", "", "detection", 41, None, ["牛", "猫"], "empty.jpg"),
    ("coco", "", "detection", 40, None, SHAPES, "no object: shapes"),
    ("labelme", "", "detection", 40, None, SHAPES, ""),
    ("mask_folders", "", "segmentation", 40, None, ["0", "255"], "their pictures: 20"),
    (
        "mask_folders",
        "--format folders",
        "classification",
        80,
        None,
        ["Ground_Truth", "Training_Images"],
        "",
    ),
    ("mask_suffix", "", "segmentation", 40, None, ["0", "1", "2"], ""),
    ("mask_jpeg", "", "segmentation", 40, None, ["0", "255"], ""),
    ("mask_palette", "", "segmentation", 40, 10, ["0", "1", "2"], ""),
    ("named_lists", "", "classification", 40, 8, TWO, ""),
    ("two_splits", "--split train2,test2", "classification", 40, 12, TWO, ""),
    ("split_by_ids", "", "classification", 40, None, TWO, "No split was read"),
    ("noisy_copy_of_labels", "", "classification", 40, None, TWO, "noisy.csv"),
    ("numbered_in_tables", "", "classification", 40, 8, TWO, "same classes"),
    ("indexed_test", "", "classification", 80, 20, ["bad", "good"], "test.csv"),
    ("lists_for_each_task", "", "segmentation", 20, 6, ["0", "255"], "of objects: 20"),
    ("masks_only_in_test", "--split none", "segmentation", 40, None, ["0", "255"], "good0.jpg"),
    ("masks_under_other_names", "--format masks", "segmentation", 40, None, ["0", "255"], "manual"),
]
ASKED = [
    ("masks_beside", "", ["--task classification", "--task segmentation"]),
    ("uneven_depth", "", ["2 top", "4 innermost", "--classes top", "--classes leaf"]),
    ("days", "", ["day1/", "labels.csv", "--format picture-table"]),
    ("partial_copy", "", ["more/", "--classes leaf"]),
    ("tags", "", ["several labels", "--task classification"]),
    ("prices", "", ["measurements", "--task classification"]),
    ("gbk", "", ["--encoding"]),
    ("flags", "", ["'sentiment'", "'from_mobile'", "--label"]),
    ("mask_folders", "--task classification", ["Ground_Truth", "That needs"]),
    ("coco", "--task segmentation", ["only boxes"]),
    ("coco", "--format voc", ["no examples", ".xml"]),
    ("coco", "--format cocoa", ["coco, voc"]),
    ("two_splits", "", ["train1", "train2", "--split"]),
    ("masks_only_in_test", "", ["test/", "--split none"]),
    ("masks_under_other_names", "", ["manual", "--format masks"]),
    ("before_and_after", "", ["A/, B/", "masks", "--task"]),
    ("before_and_after", "--task segmentation", ["several pictures"]),
]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    root, written = tmp_path_factory.mktemp("cases"), {}

    def source(name):
        if name not in written:
            written[name] = str(cases.write(name, root / name))
        return written[name]

    return source


@pytest.mark.parametrize("row", READ, ids=lambda row: " ".join(row[:2]))
def test_it_is_read(source, capsys, row):
    name, options, task, examples, held_out, classes, note = row
    assert main(["train", source(name), "--dry-run", "--json", *options.split()]) == 0
    read = json.loads(capsys.readouterr().out)
    assert list(read) == ["task", "format", "examples", "held_out", "classes", "notes"]
    assert (read["task"], read["examples"], read["held_out"]) == (task, examples, held_out)
    assert [each["name"] for each in read["classes"]] == classes
    if task == "classification":
        assert sum(each["examples"] for each in read["classes"]) == examples
    assert not note or note in "\n".join(read["notes"][1:])


@pytest.mark.parametrize("row", ASKED, ids=lambda row: " ".join(row[:2]))
def test_it_asks_in_one_line_before_any_training(source, capsys, tmp_path, row):
    name, options, words = row
    assert main(["train", source(name), "--out", str(tmp_path / "m.keras"), *options.split()]) == 1
    printed = capsys.readouterr()
    (line,) = printed.err.splitlines()
    assert [word for word in words if word not in line] == [] and not printed.out


def test_a_dry_run_lists_the_classes_and_imports_no_tensorflow(source):
    code = (
        "import sys; sys.modules.update(tensorflow=None, keras=None); from cnnbook.cli import main;"
        "sys.exit(any(main(['train', each, '--dry-run']) for each in sys.argv[1:]))"
    )
    sources = [*map(source, ["mask_suffix", "two_tables", "exposures"]), "mnist"]
    printed = subprocess.check_output([sys.executable, "-c", code, *sources], text=True)
    lines = [line.split() for line in printed.splitlines()]
    assert ["20", "2"] in lines and ["400", "good"] in lines and ["6,903", "0"] in lines


def test_training_needs_somewhere_to_save(source):
    with pytest.raises(SystemExit, match="2"):
        main(["train", source("two_tables")])


def test_boxes_are_read_and_named_as_not_trained_on(source, capsys, tmp_path):
    assert main(["train", source("coco"), "--out", str(tmp_path / "m.keras")]) == 1
    first, *_, last = capsys.readouterr().err.splitlines()
    assert "40 pictures for detection" in first and "not detection" in last
