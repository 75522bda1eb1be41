import io

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps
from sklearn.datasets import load_sample_image

from cnnbook import datasets
from cnnbook.tasks import copies
from cnnbook.tasks.classification.pictures import copies as picture_copies
from cnnbook.tasks.classification.pictures import designs, reading
from cnnbook.tasks.classification.texts import copies as text_copies


def groups(pictures, labels):
    pictures, labels = [np.array(each.convert("RGB")) for each in pictures], np.array(labels)
    thumbnails = np.array(list(map(reading.thumbnail, pictures)))
    evidence = picture_copies.similar(thumbnails, labels, None)
    evidence = designs.without_designs(evidence, np.array(list(map(reading.grey, pictures))))
    return copies.copy_groups([each.tobytes() for each in pictures], evidence, labels)[0]


def recompressed(picture):
    picture.resize((200, 200)).save(file := io.BytesIO(), "JPEG", quality=80)
    return Image.open(file)


@pytest.mark.parametrize("copy", [recompressed, ImageOps.mirror])
def test_copies_join_their_original_even_in_another_class(copy):
    images, labels = datasets.clip_art()[0]
    originals = list(map(Image.fromarray, images))
    misfiled = [(labels[0] + 1) % 6, *labels[1:]]
    first, second = np.split(groups([*originals, *map(copy, originals)], [*labels, *misfiled]), 2)
    assert (first == second).all()
    assert len(set(first)) > 0.97 * len(originals)


@pytest.mark.parametrize("load", [datasets.mnist, datasets.fashion_mnist])
def test_different_digits_and_clothes_are_hardly_ever_taken_for_copies(load):
    (images, labels), _ = load()
    assert len(set(groups(map(Image.fromarray, images[:600]), labels[:600]))) > 590


@pytest.mark.parametrize("cameras", [1, 3])
def test_different_pictures_from_a_fixed_camera_are_not_copies(cameras):
    (images, labels), _ = datasets.mnist()
    view, pictures = Image.fromarray(load_sample_image("china.jpg")), []
    for number, digit in enumerate(images[labels < 2][:120]):
        picture = view.crop((left := 200 * (number % cameras), 100, left + 200, 300))
        picture.paste("red", (60 + number % 7, 60), Image.fromarray(digit).resize((56, 56)))
        pictures.append(picture)
    assert len(set(groups(pictures, labels[labels < 2][:120]))) > 110


@pytest.mark.parametrize(("scenes", "frames"), [(4, 30), (40, 4)])
def test_a_burst_is_one_group_however_long(scenes, frames):
    generator, pictures = np.random.default_rng(0), []
    for _ in range(scenes):
        colours = Image.fromarray(generator.integers(256, size=(7, 7, 3), dtype="uint8"))
        corners = generator.integers(6, size=(frames, 2))
        pictures += [colours.resize((106, 106)).crop((x, y, x + 100, y + 100)) for x, y in corners]
    found = groups(pictures, np.arange(scenes).repeat(frames) % 2).reshape(scenes, frames)
    assert (found == found[:, :1]).all() and len(set(found[:, 0])) == scenes


def test_a_class_of_near_copies_can_still_be_split():
    pairs, labels = np.array([[0, 1], [1, 2], [4, 5]]), np.array([0, 0, 0, 0, 1, 1, 1])
    found, uniform = copies.copy_groups("abccxyz", [pairs], labels)
    assert uniform == [0]
    assert copies.first_rows(found.tolist()).tolist() == [0, 1, 2, 2, 4, 4, 6]


@pytest.mark.parametrize(
    "copy",
    [
        lambda picture: ImageOps.mirror(picture.crop((5, 15, 85, 95))),
        lambda picture: ImageEnhance.Brightness(picture.crop((4, 0, 100, 96))).enhance(0.8),
        lambda picture: picture.rotate(90),
    ],
)
def test_tiny_crops_and_turns_of_a_photograph_join_it(copy):
    views = [Image.fromarray(load_sample_image(name)) for name in ["china.jpg", "flower.jpg"]]
    corners = [(left, top) for left in range(0, 600, 108) for top in (200, 310)]
    originals = [view.crop((x, y, x + 100, y + 100)) for view in views for x, y in corners]
    pictures = [picture.resize((32, 32)) for picture in [*originals, *map(copy, originals)]]
    first, second = np.split(groups(pictures, np.arange(48) % 2), 2)
    assert np.mean(first == second) > 0.6 and len(set(first)) > 21


def text_groups(texts):
    labels = np.arange(len(texts)) % 2
    return copies.copy_groups(range(len(texts)), text_copies.similar(texts), labels)[0]


@pytest.mark.parametrize(
    "edit",
    [
        lambda n, text: f"Re: {text} (edited)",
        lambda n, text: f"RT @user{n}: {text} https://example.com/{n:x}z",
        lambda n, text: f"{text}, ticket {n} of 2024-{n % 12}",
    ],
)
@pytest.mark.parametrize("footer", ["", " This message is meant only for the named reader." * 2])
def test_an_edited_text_joins_its_original_alone(edit, footer):
    texts = [each for each in datasets.sentence_polarity().texts[:400] if len(each) > 60]
    texts += [edit(*pair) for pair in enumerate(texts)]
    first, second = np.split(text_groups([text + footer for text in texts]), 2)
    assert np.mean(first == second) > 0.97 and len(set(first)) > len(first) - 3


def test_a_template_is_no_sign_of_a_copy():
    templates = ["Your parcel {} is at the front door", "You have won prize {} so call us now"]
    assert len(set(text_groups([t.format(n) for t in templates for n in range(50)]))) == 100
    assert len(set(text_groups(["", "?", "12", "34"]))) == 4
