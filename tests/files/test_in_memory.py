import io
import os
import zipfile

import numpy as np
import openpyxl
import pytest
from PIL import Image, ImageCms

from cnnbook.files.in_memory import as_pictures
from cnnbook.files.pictures import read_header, read_picture, read_square
from cnnbook.files.sources import read_source
from cnnbook.files.tables import read_examples

PIXELS = np.random.default_rng(0).integers(256, size=(6, 9, 4), dtype="uint8")
RGB = PIXELS[..., :3]


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        *[(mode, "PNG") for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]],
        *[("RGB", kind) for kind in ["JPEG", "TIFF", "WEBP"]],
        ("CMYK", "JPEG"),
    ],
)
def test_an_image_and_a_file_object_read_as_their_path_does(tmp_path, mode, kind):
    (exif := Image.Exif())[0x0112] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    path = tmp_path / "picture"
    Image.fromarray(PIXELS).convert(mode).save(path, kind, exif=exif, icc_profile=profile)
    expected = read_picture(path)
    assert expected.shape == (9, 6, 3)
    with path.open("rb") as file, Image.open(path) as image:
        for source in [file, file, image, image, path.read_bytes()]:
            np.testing.assert_array_equal(read_picture(source), expected)
        assert not file.closed
        assert list(map(str, as_pictures([file, image]))) == [str(path)] * 2


@pytest.mark.parametrize(
    "array",
    [RGB, RGB / 255, RGB.astype("float32"), RGB.astype(int), RGB.tolist(), RGB * np.uint16(257)],
)
def test_arrays_of_any_usual_type_give_the_same_pixels(array):
    np.testing.assert_array_equal(read_picture(array), RGB)


def test_grey_and_transparent_arrays():
    grey = np.repeat(RGB[..., :1], 3, axis=2)
    np.testing.assert_array_equal(read_picture(RGB[..., 0]), grey)
    np.testing.assert_array_equal(read_picture(RGB[..., :1]), grey)
    assert (read_square(PIXELS * np.uint8([1, 1, 1, 0]), 4) == 255).all()


@pytest.mark.parametrize(
    "array", [RGB - 1.0 - RGB, RGB * 2.0, RGB * np.nan, RGB.transpose(2, 0, 1), RGB[None], None]
)
def test_an_array_that_is_no_picture_is_named(array):
    with pytest.raises(ValueError, match="<input 1> cannot be read as a picture"):
        read_picture(as_pictures([RGB, array])[1])


def test_one_picture_is_told_from_a_stack():
    counts = [len(as_pictures(each)) for each in [RGB, RGB[..., 0], np.zeros((5, 8, 8)), [RGB] * 2]]
    assert counts == [1, 1, 5, 2]


def test_a_pipe_can_be_read_twice():
    Image.fromarray(RGB).save(file := io.BytesIO(), "PNG")
    reader, writer = os.pipe()
    os.write(writer, file.getvalue())
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        (source,) = as_pictures(pipe)
    assert read_header(source).longest_side == 9
    np.testing.assert_array_equal(read_picture(source), RGB)


def test_tables_and_zips_can_be_file_objects():
    rows = [["text", "label"], *([f"très bien {n}", "ab"[n % 2]] for n in range(4))]
    table, book = "\n".join(map(",".join, rows)), openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(workbook := io.BytesIO())
    for file in [io.StringIO(table), io.BytesIO(table.encode()), workbook]:
        assert read_source(file).inputs == read_examples(file).texts == [r[0] for r in rows[1:]]

    Image.fromarray(RGB).save(picture := io.BytesIO(), "PNG")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in ["a/1.png", "a/2.png", "b/3.png", "b/4.png"]:
            archive.writestr(name, picture.getvalue())
    examples = read_source(packed)
    assert examples.labels == [0, 0, 1, 1]
    np.testing.assert_array_equal(read_picture(examples.inputs[3]), RGB)
