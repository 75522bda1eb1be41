import numpy as np
import pytest
from PIL import Image

from benchmarks.annotated import hold_out_fifth
from cnnbook.errors import InputError
from cnnbook.files.annotated import pair_folders


def make(root, *names, size=(30, 20), **options):
    for name in names:
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".xml":
            path.write_text(name)
        else:
            Image.effect_noise(size, 50).save(path, **options)


def read(root, images="images", annotations="boxes", suffix=".xml"):
    return pair_folders(root / images, root / annotations, suffix)


def names(root, pairs):
    return [tuple(path.relative_to(root).as_posix() for path in pair) for pair in pairs.items()]


def test_pairs_by_stem_whatever_the_format_size_and_subfolder(tmp_path):
    make(tmp_path, "images/cats/a.1.jpg", "boxes/a.1.XML", "boxes/b.xml", "boxes/c.xml")
    make(tmp_path, "images/b.png", "images/._b.png", size=(7, 9))
    examples, notes = read(tmp_path)
    assert names(tmp_path, examples) == [
        ("images/b.png", "boxes/b.xml"),
        ("images/cats/a.1.jpg", "boxes/a.1.XML"),
    ]
    assert "c.xml" in notes[0]


def test_repeated_stems_are_told_apart_by_their_subfolders(tmp_path):
    make(tmp_path, "images/x/1.jpg", "images/y/1.jpg", "boxes/x/1.xml", "boxes/y/1.xml")
    assert names(tmp_path, read(tmp_path)[0])[1] == ("images/y/1.jpg", "boxes/y/1.xml")


@pytest.mark.parametrize(
    ("picture", "mask"),
    [("d/1.jpg", "d/1.png"), ("d/1.png", "d/m/1.png"), ("d/i/1.png", "d/1.png")],
)
def test_masks_among_the_pictures_are_not_pictures(tmp_path, picture, mask):
    make(tmp_path, picture, mask)
    examples, _ = read(tmp_path, picture[:-6], mask[:-6], ".png")
    assert names(tmp_path, examples) == [(picture, mask)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["images/b.jpg", "boxes/a.xml"], r"b\.jpg has no annotation: .*b\.xml is missing"),
        (["images/a.png", "boxes/a.xml"], r"a\.xml could be for .*a\.jpg or .*a\.png"),
        (["boxes/a.png"], r"boxes holds no annotations: no file there ends in \.xml"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, files, message):
    make(tmp_path, "images/a.jpg", *files)
    with pytest.raises(InputError, match=message):
        read(tmp_path)


def test_a_fifth_is_held_out_by_seed():
    examples = list(range(170))
    kept, held = hold_out_fifth(examples, seed=3)
    assert len(held) == 34
    np.testing.assert_array_equal(sorted(kept + held), examples)
    assert held == hold_out_fifth(examples, seed=3)[1] != hold_out_fifth(examples, seed=4)[1]
