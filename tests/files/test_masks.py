import numpy as np
import pytest
from PIL import Image

from cnnbook.errors import InputError
from cnnbook.files.masks import read_folders

TWO = np.zeros((16, 16), "uint8")
TWO[2:9, 4:14] = 1
THREE = TWO.copy()
THREE[11:15, 1:6] = 2
COLOURS = np.array([[0, 0, 0], [0, 128, 0], [128, 0, 0]], "uint8")


def grey(classes, values, dtype="uint8"):
    return Image.fromarray(np.array(values, dtype)[classes])


def palette(classes, colours):
    image = Image.fromarray(classes)
    image.putpalette(colours.tobytes())
    return image


def read(root, *masks, picture=None, **options):
    for folder in "images", "masks":
        (root / folder).mkdir(exist_ok=True)
    for number, mask in enumerate(masks):
        (picture or Image.new("RGB", mask.size)).save(root / f"images/{number}.jpg", **options)
        mask.save(root / f"masks/{number}.png")
    return read_folders(root / "images", root / "masks", side=16)


SAVED = {
    "class numbers": (grey(THREE, [0, 1, 2]), THREE, "0 1 2"),
    "from one": (grey(THREE, [1, 2, 3]), THREE, "1 2 3"),
    "gaps": (grey(THREE, [0, 7, 26]), THREE, "0 7 26"),
    "visible greys": (grey(THREE, [0, 128, 255]), THREE, "0 128 255"),
    "black and white": (grey(TWO, [0, 255]), TWO, "0 255"),
    "soft edges": (
        Image.fromarray(np.where(np.eye(16) * TWO, 200, 255 * TWO).astype("uint8")),
        TWO,
        "0 255",
    ),
    "1 bit": (Image.fromarray(TWO > 0), TWO, "0 1"),
    "16 bits": (grey(THREE, [0, 1, 1000], "uint16"), THREE, "0 1 1000"),
    "16 bits of white": (grey(TWO, [0, 65535], "uint16"), TWO, "0 65535"),
    "grey as RGB": (grey(THREE, [0, 1, 2]).convert("RGB"), THREE, "0 1 2"),
    "grey with alpha": (grey(THREE, [0, 1, 2]).convert("LA"), THREE, "0 1 2"),
    "palette": (palette(THREE, COLOURS[::-1]), THREE, "0 1 2"),
    "colours": (Image.fromarray(COLOURS[THREE]), THREE, "0 #008000 #800000"),
    "on a clear layer": (grey(TWO, [[255, 255, 255, 0], [255] * 4]), TWO, "0 255"),
    "ignored": (grey(THREE, [0, 5, 255]), np.array([0, 1, 255])[THREE], "0 5"),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_mask_gives_the_same_classes_however_it_was_saved(tmp_path, kind):
    image, expected, names = SAVED[kind]
    _, masks, found = read(tmp_path, image)
    np.testing.assert_array_equal(masks[0], expected)
    assert found == names.split()


def test_classes_are_numbered_over_the_whole_folder(tmp_path):
    _, masks, _ = read(tmp_path, grey(TWO, [0, 9]), grey(TWO, [0, 4]), grey(TWO, [0, 0]))
    assert sorted(masks.max(axis=(1, 2))) == [0, 1, 2]


def test_a_rotated_picture_lies_under_its_upright_mask(tmp_path):
    mask = grey(TWO, [0, 255]).resize((64, 32), Image.Resampling.NEAREST)
    exif = Image.Exif()
    exif[274] = 6
    stored = mask.transpose(Image.Transpose.ROTATE_90)
    images, masks, _ = read(tmp_path, mask, picture=stored, exif=exif)
    np.testing.assert_array_equal(images[0, ..., 0] > 127, masks[0])
    with pytest.raises(InputError, match=r"0\.png is 32×64, but .* 64×32.* EXIF rotation"):
        read(tmp_path, stored, picture=stored, exif=exif)


REFUSED = {
    "only one class": [grey(TWO, [0, 0])],
    "marks its objects with 255, but": [grey(TWO, [0, 1]), grey(TWO, [0, 255])],
    "different colours to palette index": [palette(TWO, COLOURS), palette(TWO, COLOURS[::-1])],
    "only in thin lines": [
        grey(THREE, [0, 100, 200])
        .resize((64, 64), Image.Resampling.NEAREST)
        .resize((30, 30), Image.Resampling.BOX)
    ],
    "has 256 values": [Image.linear_gradient("L")],
    "71 values in all": [grey(TWO, [0, value]) for value in range(1, 71)],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, cause):
    with pytest.raises(InputError, match=rf"\d\.png.*{cause}"):
        read(tmp_path, *REFUSED[cause])


def test_a_mask_of_another_size_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"0\.png is 16×16, but its picture is 30×20\.$"):
        read(tmp_path, grey(TWO, [0, 1]), picture=Image.new("RGB", (30, 20)))
