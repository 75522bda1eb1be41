"""Pascal VOC files, as labelling tools save them."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from cnnbook.errors import InputError
from cnnbook.files.voc import read_voc

BOX = (20, 10, 160, 70)
IN_SQUARE = [[10, 10, 80, 70]]


def item(box=BOX, name="cat", extra=""):
    edges = zip(["xmin", "ymin", "xmax", "ymax"], box, strict=False)
    inside = "".join(f"<{edge}>{value}</{edge}>" for edge, value in edges)
    return f"<object><name>{name}</name>{extra}<bndbox>{inside}</bndbox></object>"


def xml(*items, size=(200, 100)):
    stated = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>" if size else ""
    return f"<annotation>{stated}{''.join(items)}</annotation>"


def read(folder, *texts, encoding="utf-8"):
    for number, text in enumerate(texts):
        Image.new("RGB", (200, 100)).save(folder / f"{number}.png")
        (folder / f"{number}.xml").write_bytes(text.encode(encoding))
    return read_voc(folder, folder, side=100)[1]


def test_pictures_and_boxes_are_squeezed_together(tmp_path):
    pixels = np.zeros((100, 200, 3), "uint8")
    pixels[10:70, 20:160] = 255
    Image.fromarray(pixels).save(tmp_path / "a.PNG")
    (tmp_path / "a.XML").write_text(xml(item()))
    images, objects = read_voc(tmp_path, tmp_path, side=100)
    rows, columns = np.nonzero(images[0, :, :, 0] > 127)
    assert [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]] == IN_SQUARE
    np.testing.assert_allclose(objects.boxes[0], IN_SQUARE)
    assert objects.notes == []


@pytest.mark.parametrize(
    "text",
    [
        xml(item(("20.0", " 10 ", "1.6e2", "70.00"))),
        xml(item(), size=None),
        xml(item(), size=(0, 0)),
        xml(item(), size=("", "Unknown")),
        xml(item((40, 20, 320, 140)), size=(400, 200)),
        xml(item((10, 5, 80, 35)), size=(100, 50)),
        xml(item(extra=item((1, 1, 5, 5), "head").replace("object", "part"))),
        xml(item(name="\n  cat\n")),
        xml(item()).replace("<annotation>", '<annotation xmlns="urn:voc" verified="yes">'),
        '\r\n<?xml version="1.0"?>\r\n' + xml(item()),
    ],
)
def test_variants_give_the_same_box(tmp_path, text):
    objects = read(tmp_path, text)
    np.testing.assert_allclose(objects.boxes[0], IN_SQUARE)
    assert objects.class_names == ["cat"]


@pytest.mark.parametrize(
    ("encoding", "declared", "name"),
    [
        ("utf-8", None, "猫"),
        ("utf-8", None, "café"),
        ("utf-8-sig", None, "猫"),
        ("utf-16", "utf-16", "猫"),
        ("gbk", "GBK", "红细胞"),
        ("gbk", "GBK", "猫"),  # whose bytes are also UTF-8
        ("cp1252", "windows-1252", "café"),
    ],
)
def test_encodings(tmp_path, encoding, declared, name):
    start = f'<?xml version="1.0" encoding="{declared}"?>' if declared else ""
    assert read(tmp_path, start + xml(item(name=name)), encoding=encoding).class_names == [name]


def test_the_stated_size_counts_if_it_has_the_pictures_proportions(tmp_path):
    objects = read(tmp_path, xml(item((20, 10, 60, 30)), size=(400, 200)))
    np.testing.assert_allclose(objects.boxes[0], [[5, 5, 15, 15]])
    assert "0.xml" in objects.notes[0]


@pytest.mark.parametrize(
    ("orientation", "drawn_on"),
    [(turn, "upright") for turn in range(1, 9)] + [(turn, "stored") for turn in range(5, 9)],
)
def test_a_box_stays_on_its_object_in_a_turned_picture(tmp_path, orientation, drawn_on):
    stored = Image.new("L", (200, 100))
    stored.paste(255, (20, 10, 80, 40))
    exif = Image.Exif()
    exif[274] = orientation
    stored.save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as file:
        seen = stored if drawn_on == "stored" else ImageOps.exif_transpose(file)
    (tmp_path / "a.xml").write_text(xml(item(seen.getbbox()), size=seen.size))
    images, objects = read_voc(tmp_path, tmp_path, side=100)
    bright = Image.fromarray(images[0, :, :, 0] > 127).getbbox()
    np.testing.assert_allclose(objects.boxes[0], [bright], atol=1e-4)


def test_empty_pictures_flags_and_boxes_without_area(tmp_path):
    hard = item((-5, 50, 210, 101), "ant", "<difficult>1</difficult>")
    objects = read(tmp_path, xml(), xml(item((7, 7, 7, 7), "dot"), item(), hard))
    assert objects.class_names == ["ant", "cat"]
    assert objects.boxes[0].shape == (0, 4)
    np.testing.assert_allclose(objects.boxes[1], [*IN_SQUARE, [0, 50, 100, 100]])
    assert objects.labels[1].tolist() == [1, 0]
    assert objects.difficult[1].tolist() == [False, True]
    assert objects.without_area == [tmp_path / "1.xml"]
    assert "1.xml, object 1" in objects.notes[0] and "1.xml, object 3" in objects.notes[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "cannot be read as XML"),
        (xml(item())[:-9], "cannot be read as XML"),
        ("<annotations/>", "not Pascal VOC"),
        (xml(item(), item(name="")), "object 2 has no <name>"),
        (xml("<object><name>cat</name></object>"), "needs one <bndbox>"),
        (xml(f"<objects>{item()}</objects>"), "not directly inside"),
        (xml(item((1, 2, 3))), "has no <ymax>"),
        (xml(item((1, "two", 3, 4))), "<ymin> is 'two'"),
        (xml(item((1, 2, "inf", 4))), "not a number"),
        (xml(item((30, 2, 3, 4))), "xmax is 3, less than xmin, 30"),
        (xml(item((0.1, 0.2, 0.5, 0.9))), "needs pixels"),
        (xml(item(), size=(64, 48)), "is 64×48, but it is 200×100"),
        (xml(item(extra="<robndbox/>")), "object 1 is a rotated box"),
        (xml(item((150, 2, 230, 40))), "outside its picture"),
        (xml(item((300, 2, 330, 40))), "outside its picture"),
    ],
)
def test_a_malformed_file_is_named_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"1\.xml.*{cause}"):
        read(tmp_path, xml(item()), text)


def test_a_folder_with_nothing_to_find_is_refused(tmp_path):
    with pytest.raises(InputError, match="no box that has an area"):
        read(tmp_path, xml(), xml(item((7, 7, 7, 9))))
