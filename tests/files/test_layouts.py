import pytest
from PIL import Image

from cnnbook.errors import InputError
from cnnbook.files.folders import find_pictures
from cnnbook.files.sources import read_source


def make(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith((".txt", ".heic")):
            (folder / name).write_text("x")
        else:
            Image.new("L", (1, 1)).save(folder / name, "PNG")
    return folder


def found(folder, **options):
    examples = read_source(folder, **options)
    rows = zip(examples.inputs, examples.labels, examples.held_out, strict=True)
    listed = [(path.name, examples.class_names[label], held_out) for path, label, held_out in rows]
    return sorted(listed), "\n".join(examples.notes + examples.unreadable)


def test_clutter_is_neither_class_nor_example(tmp_path):
    clutter = ".DS_Store a/._1.png __MACOSX/a/1.png a/Thumbs.db .ipynb_checkpoints/1.png"
    clutter += " $RECYCLE.BIN/user/1.png a/~$labels.xlsx"
    make(tmp_path, f"a/1 a/2 b/2021/may/3 b/4 a/.ipynb_checkpoints/1.png loose.png {clutter}")
    (tmp_path / "later").mkdir()
    examples, notes = found(make(tmp_path, "docs/read_me.txt"))
    assert examples == [("1", "a", False), ("2", "a", False), ("3", "b", False), ("4", "b", False)]
    for word in ["._* (1)", ".ipynb_checkpoints (2)", "__MACOSX", "loose.png", "later"]:
        assert word in notes
    assert "read_me.txt" in notes


@pytest.mark.parametrize(
    ("train", "test"),
    [
        *[("train", "test"), ("train", "val"), ("Training", "Validation"), ("train", "holdout")],
        *[("seg_train", "test_set"), ("train_imgs", "test_imgs"), ("TrainImages", "TestImages")],
        *[("trainset", "testdata"), ("train2017", "val2017"), ("1-train-a", "2-held-out-b")],
        *[("训练集", "测试集"), ("学習用", "テスト用"), ("обучение", "тест")],
    ],
)
def test_a_ready_made_split_is_not_two_classes(tmp_path, train, test):
    make(tmp_path, f"{train}/a/1 {train}/b/2 {train}/a/3 {test}/A/4 labels/list.txt extra/5")
    examples, notes = found(tmp_path)
    assert examples == [("1", "a", False), ("2", "b", False), ("3", "a", False), ("4", "a", True)]
    for words in ["list.txt", "extra", "'A' as 'a'", f"holds out {test}"]:
        assert words in notes


def test_of_three_parts_only_test_is_held_out(tmp_path):
    examples, _ = found(make(tmp_path, "train/a/1 train/b/2 val/a/3 test/a/4"))
    assert [name for name, _, held_out in examples if held_out] == ["4"]


def test_the_parts_may_lie_inside_the_classes(tmp_path):
    examples, _ = found(make(tmp_path, "a/train/1 a/test/2 b/train/3 b/test/4"))
    assert examples == [("1", "a", False), ("2", "a", True), ("3", "b", False), ("4", "b", True)]


@pytest.mark.parametrize(
    "tops", [("cat", "dog"), ("train", "car"), ("part1", "part2"), ("train_station", "test_track")]
)
def test_siblings_with_the_same_sub_folders_need_the_option(tmp_path, tops):
    one, two = tops
    make(tmp_path, f"{one}/in/1 {one}/out/2 {two}/in/3 {two}/Out/4 {two}/Out/5")
    with pytest.raises(InputError, match=r"--classes top or --classes leaf.*--split"):
        read_source(tmp_path)
    for options in [{"split": "None"}, {"classes": "top"}]:
        examples, _ = found(tmp_path, **options)
        assert [row[1:] for row in examples] == [(one, False)] * 2 + [(two, False)] * 3
    assert read_source(tmp_path, classes="leaf").class_names == ["in", "Out"]
    for split in [f"{two}/, {one.upper()}", (two, one)]:
        examples, _ = found(tmp_path, split=split)
        assert [row[1:] for row in examples[:3]] == [("in", True), ("Out", True), ("in", False)]


@pytest.mark.parametrize("split", ["a", "a,a", "a,b,c", "a,c", ""])
def test_a_wrong_split_is_refused(tmp_path, split):
    with pytest.raises(InputError, match=r"TRAIN,TEST|has no parts 'a' and 'c'.*: a, b"):
        read_source(make(tmp_path, "a/x/1 a/y/2 b/x/3 b/y/4"), split=split)


def test_an_unlabelled_test_folder_is_named_and_left_out(tmp_path):
    examples, notes = found(make(tmp_path, "train/a/1 train/a/2 train/b/3 train/b/4 test/5.jpg"))
    assert [row[1:] for row in examples] == [("a", False)] * 2 + [("b", False)] * 2
    assert "Left out" in notes and "test/" in notes


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("train/steam/1 train/2 car/3 car/4 test_tube/5 test_tube/6", "car test_tube train"),
        ("cat/images/1 cat/images/2 dog/images/3 dog/images/4", "cat dog"),
        ("cat/1 cat/garden/2 cat/house/3 dog/4 dog/garden/5", "cat dog"),
        ("cat_images/1 cat_images/2 dog_images/3 dog_images/4", "cat_images dog_images"),
        ("10/1 10/2 9/3 9.0/4", "9 10"),
    ],
)
def test_other_folders_are_classes(tmp_path, names, classes):
    assert read_source(make(tmp_path, names)).class_names == classes.split()


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("train/1 test/2", r"2 pictures \(in test/, train/\).*--split none"),
        ("1 2", "needs a sub-folder"),
        ("a/1 a/2 b/3 b/4 test/5", "test/ lies beside the classes.*--classes top"),
        ("train/a/1 train/b/2 check/a/3", "--split"),
        ("x/images/a/1 x/images/b/2 y/images/a/3 y/images/b/4", "--split"),
        ("a/1 a/2", r"\(in a/\).*at least two classes"),
        ("a/1 a/2 b/lone", "'b' .*lone.* too small"),
        ("a/1 a/2 b/3 b/broken.heic", r"too small.*broken\.heic is not a picture"),
        ("train/a/1 train/b/2 test/a/3 test/c/4", "'c' .* has none to train on"),
    ],
)
def test_an_unusable_folder_is_refused(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        read_source(make(tmp_path, names))


def test_accents_from_macos_match_other_systems(tmp_path):
    examples = read_source(make(tmp_path, "train/cafe\u0301/1 train/tea/2 test/caf\xe9/3"))
    assert examples.class_names == ["caf\xe9", "tea"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    make(tmp_path, "data/a/1 data/a/2 elsewhere/3 elsewhere/4")
    try:
        (tmp_path / "data/b").symlink_to(tmp_path / "elsewhere")
    except OSError as error:  # Windows allows links only to some users.
        pytest.skip(f"cannot make a link: {error}")
    (tmp_path / "data/a/back").symlink_to(tmp_path / "data")
    assert [row[:2] for row in found(tmp_path / "data")[0]] == list(
        zip("1234", "aabb", strict=True)
    )


def test_pictures_are_found_by_name_or_content_in_natural_order(tmp_path):
    make(tmp_path, "10.PNG 2.jpg sub/1.heic notes.txt .DS_Store")
    Image.new("L", (1, 1)).save(tmp_path / "scan.dat", "PNG")
    paths, notes = find_pictures(tmp_path)
    assert [path.name for path in paths] == ["2.jpg", "10.PNG", "scan.dat", "1.heic"]
    assert "notes.txt" in notes[-1]
    with pytest.raises(ValueError, match="holds no pictures"):
        find_pictures(make(tmp_path / "text", "a.txt"))
