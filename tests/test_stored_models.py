"""Files that each format version wrote. They must keep working, so never make them afresh."""

from pathlib import Path

import pytest
from PIL import Image

from cnnbook import datasets, saving, scoring
from cnnbook.tasks.pictures import classify_pictures
from cnnbook.tasks.predict import predict_files
from cnnbook.tasks.texts import classify_texts

STORED = Path(__file__).parent / "saved_models"


def test_a_stored_digit_model_still_reads_digits():
    model, card = saving.load(STORED / "format_1_digit.keras")
    _, (images, labels) = datasets.mnist()
    assert card.input_kind == "digit"
    assert scoring.accuracy(model, images[:500, ..., None], labels[:500]) > 0.98


def test_a_stored_picture_model_still_gives_its_answers(tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(4)]
    for path, digit in zip(paths, datasets.mnist()[1].images, strict=False):
        Image.fromarray(digit).save(path)
    answers = classify_pictures(*saving.load(STORED / "format_1_picture.keras"), paths)
    labels, confidences = zip(*answers, strict=True)
    assert labels == ("二", "二", "one", "zero")
    assert confidences == pytest.approx([0.8379, 0.9952, 1, 1], abs=1e-3)


def test_a_stored_picture_model_still_flags_a_digit_in_the_wrong_colours():
    one, zero = datasets.mnist()[1].images[2:4]
    pictures = [one, zero, 255 - zero]
    rows, _ = predict_files(STORED / "format_2_picture.keras", pictures, unfamiliar=True)
    assert [row.label for row in rows] == ["one", "zero", "zero"]
    assert [row.confidence for row in rows] == pytest.approx([0.7805, 0.9468, 0.6486], abs=1e-3)
    assert [row.more["unfamiliar"] for row in rows] == [False, False, True]


def test_a_stored_picture_model_keeps_its_scale_so_a_dim_picture_stays_dim():
    one, zero = datasets.mnist()[1].images[2:4].astype("uint16")
    pictures = [15 * one + 1, 15 * zero + 1, 3 * zero + 1]
    rows, _ = predict_files(STORED / "format_3_picture.keras", pictures, unfamiliar=True)
    assert [row.label for row in rows] == ["one", "zero", "one"]
    assert [row.confidence for row in rows] == pytest.approx([0.8604, 0.9353, 0.5774], abs=1e-3)
    assert [row.more["unfamiliar"] for row in rows] == [False, False, True]


@pytest.mark.parametrize(
    ("version", "expected"),
    [(1, [0.9878, 0.9829, 0.9633]), (2, [0.8557, 0.899, 0.8962]), (3, [0.8864, 0.9879, 0.9317])],
)
def test_a_stored_text_model_still_gives_its_answers(version, expected):
    texts = ["the acting is lovely", "这部电影太无聊", "unseen words, lovely lovely"]
    answers = classify_texts(*saving.load(STORED / f"format_{version}_text.keras"), texts)
    labels, confidences = zip(*answers, strict=True)
    assert labels == ("好", "bad", "好")
    assert confidences == pytest.approx(expected, abs=1e-3)
