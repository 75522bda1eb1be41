import csv
import io
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pytest
from PIL import Image

from cnnbook import saving
from cnnbook.cli import main
from cnnbook.tasks.predict import predict_files

TEXT_MODEL = Path(__file__).parents[1] / "saved_models" / "format_2_text.keras"


@pytest.fixture
def colours(tmp_path):
    """A model that names a picture's colour, and to which only red and green are familiar."""
    stack = [keras.Input((4, 4, 3)), keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(3)]
    model = keras.Sequential(stack)
    model.set_weights([np.eye(3) * np.log(4) / 255, np.log([3, 2, 1])])
    familiar = {"directions": np.eye(3)[:, :2].tolist(), "share": 0.5, "amount": 1e6}
    card = saving.Card("picture", ["red", "lime", "blue"], familiar=familiar)
    saving.save(model, card, tmp_path / "m.keras")
    for name in card.class_names:
        Image.new("RGB", (9, 9), name).save(tmp_path / f"{name}.png")
    return tmp_path / "m.keras"


def run(capsys, *arguments):
    assert main(["predict", *map(str, arguments)]) == 0
    printed = capsys.readouterr()
    return list(csv.reader(io.StringIO(printed.out))), printed.err


def test_the_flag_goes_to_stderr_and_to_a_column_on_request(colours, capsys):
    paths = [colours.with_name(name) for name in ["red.png", "blue.png"]]
    rows, notes = run(capsys, colours, *paths)
    assert rows[0] == ["input", "label", "confidence"]
    assert f"{paths[1]} is unfamiliar" in notes and "red.png" not in notes
    rows, _ = run(capsys, colours, *paths, "--unfamiliar", "--top", 2)
    assert [row[1:] for row in rows] == [
        ["label", "confidence", "label_2", "confidence_2", "unfamiliar"],
        ["red", "0.8000", "lime", "0.1333", "no"],
        ["blue", "0.4444", "red", "0.3333", "yes"],
    ]


def test_wildcards_that_the_shell_left_are_expanded(colours, capsys):
    (folder := colours.with_name("new [1]")).mkdir()
    paths = [colours.with_name(name).rename(folder / name) for name in ["lime.png", "red.png"]]
    rows, _ = run(capsys, colours, folder / "*.png")
    assert [row[0] for row in rows[1:]] == list(map(str, paths))
    assert main(["predict", str(colours), str(folder / "*.jpg")]) == 1
    assert "no file or folder" in capsys.readouterr().err


def test_features_that_are_missed_by_a_large_amount_are_flagged_too(colours):
    model, card = saving.load(colours)
    strict = replace(card, familiar=card.familiar | {"amount": 50**2})
    pixels = np.ones((3, 4, 4, 1)) * np.reshape(
        [[200, 0, 25], [200, 0, 100], [0, 0, 5]], (3, 1, 1, 3)
    )
    logits, scores = saving.with_unfamiliarity(model, strict)(pixels)
    np.testing.assert_allclose(scores, [[0.25], [4], [2]], rtol=1e-4)
    np.testing.assert_allclose(logits, model(pixels))


def test_top_stops_at_the_number_of_classes_and_must_be_positive(colours):
    (row,), _ = predict_files(colours, colours.with_name("red.png"), top=9)
    assert row.confidence + row.more["confidence_2"] + row.more["confidence_3"] == pytest.approx(1)
    assert len(row) == 3 and len(row.more) == 4
    with pytest.raises(ValueError, match="--top"):
        predict_files(colours, colours.with_name("red.png"), top=0)


def test_models_and_pictures_need_no_paths(colours):
    image = Image.new("RGB", (9, 9), "lime")
    image.save(file := io.BytesIO(), "PNG")
    saving.save(*saving.load(colours), model := io.BytesIO())
    rows, _ = predict_files(model, [image, np.asarray(image), file] * 3)
    assert [row[:2] for row in rows] == [(f"<input {n}>", "lime") for n in range(9)]
    assert saving.load(model)[1] == saving.read_card(colours)


def test_kept_columns_stay_with_their_rows_and_stay_text(tmp_path, capsys):
    table = tmp_path / "new.csv"
    table.write_text("id,label,text\n007,x,the acting is lovely\n\n=A1,y,\n", encoding="utf-8")
    rows, _ = run(capsys, TEXT_MODEL, table, "--keep", "id", "--keep", "label", "--top", 2)
    assert rows[0][3:] == ["label_2", "confidence_2", "id", "source_label"]
    assert rows[1][3] == "bad" and rows[1][5:] == ["007", "x"]
    assert rows[2] == ["", "blank", "", "", "", "'=A1", "y"]
    assert main(["predict", str(TEXT_MODEL), str(table), "--keep", "number"]) == 1
    assert "no column 'number'" in capsys.readouterr().err


def test_a_table_can_be_a_file_object_and_texts_have_no_flag():
    table = io.StringIO("id,text\n1,这部电影太无聊\n")
    (row,), notes = predict_files(TEXT_MODEL, table, keep="id", unfamiliar=True)
    assert row[:2] == ("这部电影太无聊", "bad") and row.more == {"unfamiliar": None, "id": "1"}
    assert "cannot flag" in notes[-1]


@pytest.mark.parametrize(
    "table",
    [
        "id,file\n07,blue.png\n3,red.png\n",
        "id,image\n07,blue\n3,red\n",
        f"id,{','.join(f'pixel{n}' for n in range(192))}\n"
        f"07{',0,0,255' * 64}\n3{',255,0,0' * 64}\n",
    ],
    ids=["names", "stems", "pixels"],
)
def test_a_table_of_pictures_keeps_its_ids(colours, table):
    (path := colours.with_name("test.csv")).write_text(table, encoding="utf-8")
    rows, _ = predict_files(colours, path, keep="id")
    assert [(row.more["id"], row.label) for row in rows] == [("07", "blue"), ("3", "red")]


def test_a_listed_picture_that_is_absent_stops_the_command(colours):
    (path := colours.with_name("test.csv")).write_text(
        "file\nred.png\ngone.png\n", encoding="utf-8"
    )
    with pytest.raises(ValueError, match="row 3"):
        predict_files(colours, path)
    with pytest.raises(ValueError, match="no table"):
        predict_files(colours, colours.with_name("red.png"), keep="id")
