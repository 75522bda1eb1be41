"""Data sets as they are shipped. Each picture's one grey level says which class it is of."""

import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from cnnbook import datasets
from cnnbook.errors import InputError
from cnnbook.files import archives
from cnnbook.files.pictures import read_picture
from cnnbook.files.sources import read_source
from cnnbook.saving import Card

PETS = [("cat", 0), ("dog", 1), ("cat", 2), ("dog", 3), ("cat", 4), ("dog", 5)]
LATER = [("cat", 6), ("dog", 7)]
TEXTS = [(f'It was {word}, "{n}" times', word) for n in range(4) for word in ["good", "bad"]]


def png(level):
    Image.new("L", (2, 2), level).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def pictures(pattern, pets=PETS):
    return {pattern.format(name=name, n=n): png(n) for name, n in pets}


def lines(header, pattern, pets=PETS):
    rows = (pattern.format(name=name, n=n, cat=1 - n % 2, dog=n % 2) for name, n in pets)
    return "\n".join([*filter(None, [header]), *rows])


def as_json(rows):
    return [{"text": text, "label": label} for text, label in rows]


def as_lines(rows):
    return "\n".join(map(json.dumps, as_json(rows)))


@pytest.fixture(params=["folder", "zip"])
def ship(request, tmp_path):
    def write(files):
        if request.param == "folder":
            return folder(tmp_path / "data", files)
        with zipfile.ZipFile(tmp_path / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return tmp_path / "data.zip"

    return write


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def read(source, **options):
    """Give the examples to train on and those held out."""
    examples, sides = read_source(source, **options), ([], [])
    for item, label, held in zip(examples.inputs, examples.labels, examples.held_out, strict=True):
        name = examples.class_names[label]
        is_text = examples.kind == "text"
        sides[held].append((item, name) if is_text else (name, int(read_picture(item)[0, 0, 0])))
    return tuple(map(sorted, sides))


WHOLE = {
    "wrapped": pictures("a/Pictures/{name}/{n}.png")
    | {"__MACOSX/a/Pictures/cat/._0.png": "x", "a/README.md": "x", "preview.png": png(9)},
    "twice": pictures("{name}/{n}.png") | pictures("pets/{name}/{n}.png"),
    "twice, deeper": pictures("{name}/{n}.png") | pictures("archive/pets/{name}/{n}.png"),
    "class last": pictures("img_{n}_{name}.png"),
    "cifar": pictures("train/{n}.png")
    | pictures("test/{n}.png")
    | {"trainLabels.csv": lines("id,label", "{n},{name}")},
    "blind test": pictures("train/{name}/{n}.png") | pictures("test/unknown/{n}.png", LATER),
    "dots": pictures("{name}.{n}.png"),
    "brackets": pictures("all/{name} ({n}).png"),
    "number first": pictures("{n}_{name}.png"),
    "dogs and cats": pictures("train/train/{name}.{n}.png")
    | pictures("test1/test1/{n}.png", LATER)
    | {"sampleSubmission.csv": lines("id,label", "{n},0", LATER)},
    "kaggle": pictures("train/{n}.png")
    | pictures("test/{n}.png", [("cat", 0), *LATER])
    | {"train.csv": lines("id,kind", "{n},{name}"), "test.csv": lines("id", "{n}", LATER)},
    "shards": pictures("images_1/i{n}.png", PETS[:3])
    | pictures("images_2/i{n}.png", PETS[3:])
    | {"metadata.csv": lines("image_id,dx", "i{n},{name}")},
    "backslashes": pictures("images/{n}.png")
    | {"labels.csv": lines("path;label", "C:\\me\\images\\{n}.PNG;{name}")},
    "two tables": pictures("images/i{n}.png")
    | {"a.csv": lines("", "i{n}.png,{name}"), "b.csv": lines("id,kind", "i{n},{name}")},
    "caffe": pictures("images/{n}.png") | {"list.txt": lines("", "images/{n}.png {name}")},
    "mapping": pictures("{n}.png") | {"a.json": json.dumps({f"{n}.png": k for k, n in PETS})},
    "agreeing table": pictures("{name}/{n}.png")
    | {"ids.csv": lines("file,class_id", "{n}.png,{dog}")},
    "other table": pictures("{name}/{n}.png")
    | {"classes.csv": lines("class,description", "{name},A pet that lives with number {n}")},
    "captions": pictures("{name}/{n}.png") | {f"{name}/{n}.txt": "A pet" for name, n in PETS},
    "copies": pictures("{name}.{n} - Copy (2).png", PETS[:2])
    | pictures("{name}_{n} copy.png", PETS[2:4])
    | pictures("{name}{n} (1).png", PETS[4:]),
    "renamed folder": pictures("photos/{n}.png")
    | {"a.csv": lines("file,label", "/home/old/{name}/{n}.png,{name}")},
    "one name": pictures("case{n}/image.png")
    | {"a.csv": lines("file,label", "case{n}/image.png,{name}")},
}
SPLIT = {
    "lists": pictures("images/{name}/{n}.png", PETS + LATER)
    | {"meta/train.txt": lines("", "{name}/{n}"), "meta/test.txt": lines("", "{name}/{n}", LATER)},
    "uneven": pictures("train/{name}/{n}.png")
    | pictures("test/{name}/{n}.png", LATER)
    | pictures("sample/{n}.png"),
    "intel": pictures("seg_train/seg_train/{name}/{n}.png")
    | pictures("seg_test/seg_test/{name}/{n}.png", LATER)
    | pictures("seg_pred/seg_pred/{n}.png"),
    "wrapped twice": {
        f"x/{again}{name}": content
        for again in ["", "x/"]
        for name, content in (
            pictures("train/images/{name}/{n}.png") | pictures("val/images/{name}/{n}.png", LATER)
        ).items()
    },
    "val": pictures("train/{name}/{n}.png")
    | pictures("val/{name}/{n}.png", LATER)
    | pictures("test/images/{n}.png"),
    "named": pictures("train/{name}_{n}.png") | pictures("test/{name}_{n}.png", LATER),
    "roboflow": pictures("train/a{n}_png.rf.f3.png")
    | pictures("valid/a{n}_png.rf.f3.png", LATER)
    | {"README.roboflow.txt": "Exported"}
    | {
        f"{part}/_classes.csv": lines(
            "filename, cat, dog", "a{n}_png.rf.f3.png, {cat}, {dog}", pets
        )
        for part, pets in [("train", PETS), ("valid", LATER)]
    },
    "hugging face": pictures("train/{n}.png")
    | pictures("test/{n}.png", LATER)
    | {
        f"{part}/metadata.jsonl": lines("", '{{"file_name": "{n}.png", "label": "{name}"}}', pets)
        for part, pets in [("train", PETS), ("test", LATER)]
    },
    "one table": pictures("train/{n}.png")
    | pictures("test/{n}.png", LATER)
    | {"labels.csv": lines("file,label", "{n}.png,{name}", PETS + LATER)},
    "column": pictures("images/{n}.png", PETS + LATER)
    | {
        "all.csv": lines("file,kind,split", "{n}.png,{name},train")
        + lines("\n", "{n}.png,{name},test", LATER)
    },
}


@pytest.mark.parametrize("name", [*WHOLE, *SPLIT])
def test_pictures_get_their_own_labels(ship, name):
    assert read(ship((WHOLE | SPLIT)[name])) == (sorted(PETS), LATER if name in SPLIT else [])


@pytest.mark.parametrize(
    ("name", "table"),
    [("kaggle", "train.csv"), ("backslashes", "labels.csv"), ("two tables", "b.csv")],
)
def test_a_table_finds_the_pictures_beside_it(tmp_path, name, table):
    assert read(folder(tmp_path, WHOLE[name]) / table) == (sorted(PETS), [])


def test_a_folder_of_one_missing_class_is_not_replaced_by_its_namesakes(tmp_path):
    files = {f"{name}/{n}.png": png(n) for name in ["cat", "dog"] for n in range(3)}
    rows = [f"{name}/{n}.png,{name}" for name in ["cat", "dog", "fox"] for n in range(3)]
    examples = read_source(folder(tmp_path, files | {"a.csv": "\n".join(rows)}) / "a.csv")
    assert examples.class_names == ["cat", "dog"] and "fox/2.png" in "".join(examples.notes)


def test_a_picture_that_one_part_lacks_is_not_taken_from_another(ship):
    files = pictures("train/{n}.png", PETS[1:]) | pictures("test/{n}.png")
    source = ship(files | {"train.csv": lines("id,kind", "{n},{name}")})
    assert read(source) == (sorted(PETS[1:]), [])


def test_folders_and_a_table_that_disagree_are_a_question(ship):
    table = lines("file,age", "{n}.png,young", PETS[:3]) + lines("\n", "{n}.png,old", PETS[3:])
    source = ship(pictures("{name}/{n}.png") | {"ages.csv": table})
    with pytest.raises(InputError, match="--format folders or --format picture-table"):
        read_source(source)
    assert read(source, format="folders") == (sorted(PETS), [])
    for options in [{"format": "picture-table"}, {"label": "age"}]:
        assert read_source(source, **options).class_names == ["old", "young"]


@pytest.mark.parametrize("name", [*WHOLE, *SPLIT])
def test_every_picture_is_used_or_counted(tmp_path, name):
    files = (WHOLE | SPLIT)[name]
    examples = read_source(folder(tmp_path, files))
    used, notes = set(map(str, examples.inputs)), "".join(examples.notes)
    paths = [str(tmp_path / n) for n in files if n.endswith(".png") and "MACOSX" not in n]
    assert [path for path in paths if path not in used and path not in notes] == []


@pytest.mark.parametrize(
    ("header", "labels", "cause"),
    [
        ("age", range(18, 40), "measurements"),
        ("label", [f"{n / 7:.2f}" for n in range(12)], "measurements"),
        ("cost", [f"${n}00" for n in range(1, 13)], "measurements"),
        ("tags", ["sea", "sky", '"sea, sky"'], "several labels"),
        ("tags", ["haze road", "road haze", "clear"], "several labels"),
        ("stars", [n / 2 for n in range(1, 11)], None),
        ("intent", range(77), None),
        ("product_code", range(101, 900, 50), None),
        ("mood", ["good", "very good", "bad", "very bad"], None),
        ("card", [f"{n} of {suit}" for n in range(2, 11) for suit in "abcd"] + ["joker"], None),
    ],
)
def test_labels_that_are_no_classes_are_a_question(tmp_path, header, labels, cause):
    rows = [f"Text number {n} of this label,{label}" for label in labels for n in range(3)]
    path = folder(tmp_path, {"a.csv": "\n".join([f"text,{header}", *rows])}) / "a.csv"
    if cause:
        with pytest.raises(InputError, match=f"{cause}.*--task classification"):
            read_source(path)
    task = "classification" if cause else None
    assert len(read_source(path, task=task).class_names) == len(labels)


def test_a_missing_picture_is_named(tmp_path):
    folder(tmp_path, {"a.csv": lines("file,label", "{n}.png,{name}")})
    with pytest.raises(InputError, match=r"names pictures, such as '0.png', but none"):
        read_source(tmp_path / "a.csv")
    examples = read_source(folder(tmp_path, pictures("{n}.png", PETS[:5])) / "a.csv")
    assert "row 7: 5.png" in "".join(examples.notes)
    assert examples.places[0] == f"{tmp_path / '0.png'} ({tmp_path / 'a.csv'}, row 2)"


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": as_lines(TEXTS)},
        {"a.json": json.dumps(as_json(TEXTS), indent=1)},
        {"a.json": json.dumps({"version": 1, "data": as_json(TEXTS)})},
        {"a.json": json.dumps({"text": [t for t, _ in TEXTS], "label": [k for _, k in TEXTS]})},
        {"a.txt": "\r\n".join(f"__label__{label} {text}" for text, label in TEXTS)},
        {"a.txt": "\n".join(f"{text}\t__label__{label}" for text, label in TEXTS)},
        {
            "a.tsv": "text\tgood\tbad\n"
            + "".join(f"{t}\t{k == 'good'}\t{k == 'bad'}\n" for t, k in TEXTS)
        },
        {f"all/{label}/{n}": text for n, (text, label) in enumerate(TEXTS)},
        {"train.jsonl": as_lines(TEXTS), "test.jsonl": as_lines([("Who knows", -1)] * 2)},
    ],
)
def test_texts_get_their_own_labels(ship, files):
    assert read(ship(files)) == (sorted(TEXTS), [])


def test_texts_keep_their_own_split(ship):
    imdb = {f"imdb/train/{label}/{n}_1.txt": text for n, (text, label) in enumerate(TEXTS)}
    imdb |= {"imdb/test/bad/0.txt": "Café".encode("utf-16"), "imdb/train/unsup/0.txt": "Who knows"}
    imdb |= {"imdb/train/urls_bad.txt": "x", "imdb/README": "x", "imdb/test/good/0.txt": " "}
    assert read(source := ship(imdb)) == (sorted(TEXTS), [("Café", "bad")])
    assert read(source, card=Card("text", ["good", "bad"])) == ([], [("Café", "bad")])
    assert "0.txt is empty" in read_source(source).unreadable[0]


@pytest.mark.parametrize("header", [None, "pixel{}", "{}"])
@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(("scale", "mark"), [(1, ","), (1 / 255, ";")])
def test_a_table_of_pixels_gives_the_same_pictures(tmp_path, header, first, scale, mark):
    images, labels = (part[:60] for part in datasets.mnist()[0])
    rows = [[f"{value:.5g}" for value in image.ravel() * scale] for image in images]
    rows = [
        [str(k), *row] if first else [*row, str(k)] for k, row in zip(labels, rows, strict=True)
    ]
    if header:
        rows.insert(0, [header.format(n) for n in range(785)])
    folder(tmp_path, {"a.csv": "\n".join(map(mark.join, rows))})
    examples = read_source(tmp_path / "a.csv")
    assert examples.labels == labels.tolist()
    assert np.array_equal([read_picture(each)[..., 0] for each in examples.inputs], images)


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_colours_in_one_cell_come_in_either_order(ship, axes):
    image = (np.arange(8)[:, None, None] * 9 + np.arange(8)[:, None] + [0, 90, 180]).astype("uint8")
    cell = " ".join(map(str, image.transpose(axes).ravel()))
    examples = read_source(ship({"a.csv": lines("emotion,pixels", "{name}," + cell)}))
    assert np.array_equal(read_picture(examples.inputs[0]), image)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (pictures("IMG_{n}.png") | pictures("DSC_{n}.png"), "needs a sub-folder for each"),
        (
            pictures("{name}/{n}.png") | pictures("new/{name}/{n}.png", LATER),
            "new/cat/ and new/dog/",
        ),
        ({"a.jsonl": as_lines(TEXTS), "b.jsonl": as_lines(TEXTS)}, "several tables.*a.jsonl"),
        ({"a.jsonl": as_lines(TEXTS) + "\n{oops}"}, "line 9 is not JSON"),
        ({"a.txt": "__label__a __label__b so so\n__label__a fine"}, "several labels in row 1"),
        (pictures("{name}/{n}.png") | pictures("test/{n}.png"), "test/ lies beside the classes"),
        (pictures("{n}.png") | {"a.csv": lines("file,class,xmin", "{n}.png,{name},1")}, "boxes"),
        ({"a.csv": lines("text,big,old", "So {n} is a {name},1,{cat}")}, "several labels"),
        ({"train.zip": "x", "test.zip": "x"}, "test.zip cannot be read in place"),
        ({"a.csv": lines("", "{cat}," + ",".join("1" * 70))}, "71 columns of numbers"),
        (WHOLE["two tables"] | {"c.csv": lines("", "i{n}.png,x{cat}")}, "is 'cat', but .* is 'x1'"),
    ],
)
def test_doubt_is_refused_with_its_cause(ship, files, cause):
    with pytest.raises(InputError, match=cause):
        read_source(ship(files))


def test_a_zip_is_held_to_its_limits_and_damage_is_named(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        for name, content in pictures("pets\\{name}\\{n}.png").items():
            archive.writestr(name, content)
    whole = path.read_bytes()
    # As macOS writes it: UTF-8, with no flag that says so.
    path.write_bytes(whole.replace(b"cat", "猫".encode()).replace(png(5), png(5)[::-1]))
    examples = read_source(path)
    assert examples.class_names == ["dog", "猫"]
    assert "5.png is damaged" in examples.unreadable[0]
    monkeypatch.setattr(archives, "FREE_BYTES", 100)
    monkeypatch.setattr(archives, "MAX_RATIO", 0.1)
    with pytest.raises(InputError, match="unpacks to over"):
        read_source(path)
    (tmp_path / "cut.zip").write_bytes(whole[:500])
    with pytest.raises(InputError, match="damaged or incomplete"):
        read_source(tmp_path / "cut.zip")


def test_a_part_outside_the_named_split_is_counted(ship):
    files = pictures("train/{name}/{n}.png") | pictures("val/{name}/{n}.png", LATER)
    files |= pictures("test/{name}/{n}.png", LATER) | {"train/loose.png": png(9)}
    aside, loose, _ = read_source(ship(files), split="train,val").notes
    assert "no part of the split: 2 " in aside and "test/dog/7.png" in aside
    assert "folder: 1 " in loose and "loose.png" in loose


def test_a_json_array_of_empty_lists_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr("json.loads", None)
    (tmp_path / "a.json").write_text("[" + "[]," * 5_000_000 + "[]]")
    with pytest.raises(InputError, match="more than the limit"):
        read_source(tmp_path / "a.json")
