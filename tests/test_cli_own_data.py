"""``cnnbook train`` on tables and folders, and ``cnnbook predict``."""

import contextlib
import csv
import io
import json
import os
import subprocess
import sys
from itertools import product
from pathlib import Path

import keras
import numpy as np
import pytest
from PIL import Image, ImageDraw

from cnnbook import runtime, saving
from cnnbook.cli import main

WORDS = {"好评": ["很精彩", "真好看", "太棒了"], "-差评": ["很无聊", "真难看", "太糟了"]}
SUBJECTS = ["电影", "剧情", "演员", "音乐", "结局"]


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(list(map(str, arguments)))
    return status, out.getvalue(), err.getvalue()


def predicted(*arguments):
    status, out, err = run("predict", *arguments)
    header, *rows = csv.reader(io.StringIO(out))
    assert (status, header) == (0, ["input", "label", "confidence"])
    return rows, err


def refused(*arguments):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    return err


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("texts") / "评论.csv"
    rows = [f"{a}{b};{label}" for label in WORDS for a, b in product(SUBJECTS, WORDS[label])]
    path.write_text("\n".join(["观后感;态度", *rows, "电影 很精彩;好评", "没有标签;"]), "gbk")
    return path


@pytest.fixture(scope="module")
def trained(table):
    model = table.with_suffix(".keras")
    status, out, err = run("train", table, "--out", model, "--json")
    assert status == 0
    return model, json.loads(out), err


def test_reports_scores_and_what_it_did(trained):
    _, report, err = trained
    assert report["accuracy"] == 1
    assert report["balanced_accuracy"] == 1
    assert report["accuracy_interval"] == pytest.approx([0.61, 1], abs=0.05)
    assert report["baselines"] == {"majority": 0.5, "tfidf": 1}
    assert {row["name"]: row["trained_on"] + row["held_out"] for row in report["classes"]} == {
        "好评": 16,
        "-差评": 15,
    }
    assert err.splitlines() == report["notes"]
    for words in ["as gb18030", "no label: row 33", "its side of the split: 1"]:
        assert words in err


@pytest.mark.slow
def test_the_same_seed_gives_the_same_model(table, trained, tmp_path):
    status, out, _ = run("train", table, "--out", tmp_path / "again.keras")
    assert (status, out.splitlines()[0]) == (0, "100.0% on 6 held-out examples")
    again, first = (predicted(model, table)[0] for model in (tmp_path / "again.keras", trained[0]))
    slack = 0.002 if runtime.has_gpu() else 0  # A GPU adds up gradients in no fixed order.
    for ours, theirs in zip(again, first, strict=True):
        assert ours[:2] == theirs[:2] and abs(float(ours[2]) - float(theirs[2])) <= slack


def test_predicts_a_row_for_each_text_in_order(trained, tmp_path):
    (tmp_path / "a.txt").write_text("画面很无聊\n\n=画面太棒了\n", "utf-8")
    (tmp_path / "b.csv").write_text("标题,观后感\n第一,\n第二,配乐真好看\n", "utf-8")
    rows, err = predicted(trained[0], tmp_path / "a.txt", tmp_path / "b.csv")
    assert [row[:2] for row in rows] == [
        ["画面很无聊", "'-差评"],
        ["'=画面太棒了", "好评"],
        ["", "blank"],
        ["配乐真好看", "好评"],
    ]
    assert 0.5 < float(rows[0][2]) <= 1
    assert "b.csv has no text in row 2" in err


@pytest.mark.slow
def test_predicts_in_a_fresh_process_under_an_ascii_locale(trained, tmp_path):
    (tmp_path / "a.txt").write_text("画面真好看\n", "utf-8")
    (tmp_path / "model.keras").write_bytes(trained[0].read_bytes())
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "cnnbook", "predict", "model.keras", "a.txt"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | locale, capture_output=True)
    assert done.stdout.decode().startswith("input,label,confidence\n画面真好看,好评,")
    assert done.stderr.splitlines() == [b"Read a.txt as utf-8."]


def test_refuses_bad_training_input_and_saves_nothing(table, trained, tmp_path):
    out = ["--out", tmp_path / "model.keras"]
    small = tmp_path / "small.csv"
    small.write_text("text,label\nfine,a\nnice,a\nSo dull,b\nso  DULL,b\n", "utf-8")
    status, _, err = run("train", small, *out)
    assert status == 1 and f"{small}: The class 'b' (row 4) is too small" in err.splitlines()[-1]
    small.write_text("text,label\nfine,a\nnice,A\n", "utf-8")
    assert "two classes" in refused("train", small, *out)
    small.write_text("text,label\n" + "".join(f"fine,{n}\n" for n in range(1001)), "utf-8")
    assert "1,001 different labels" in refused("train", small, *out)
    assert "no folder or table" in refused("train", tmp_path / "absent.csv", *out)
    assert "--preset is for mnist" in refused("train", table, "--preset", "fast", *out)
    assert "--network is for pictures" in refused("train", table, "--network", "small", *out)
    assert "--force" in refused("train", table, "--out", trained[0])
    assert not out[1].exists()


def test_refuses_bad_prediction_input(table, trained, tmp_path):
    assert "not a model that cnnbook saved" in refused("predict", table, table)
    assert "no model file" in refused("predict", tmp_path / "absent.keras", table)
    assert "no file or folder" in refused("predict", trained[0], tmp_path / "absent.txt")
    assert "is a folder" in refused("predict", trained[0], tmp_path)
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    assert "a.png is not text" in refused("predict", trained[0], tmp_path / "a.png")


def test_a_digit_model_frames_photos_and_reports_blanks(table, tmp_path):
    # Its outputs are the ink in the leftmost and in the middle columns of the framed digit.
    model = keras.Sequential(
        [keras.Input((28, 28, 1)), keras.layers.Flatten(), keras.layers.Dense(2)]
    )
    columns = np.tile(np.arange(28), 28)[:, None]
    model.set_weights([(columns == [0, 14]) / 255, np.zeros(2)])
    saving.save(model, saving.Card("digit", ["edge", "middle"]), tmp_path / "model.keras")
    (photos := tmp_path / "photos").mkdir()
    paper = Image.new("L", (400, 300), 210)
    paper.save(photos / "2.png")
    ImageDraw.Draw(paper).line([(60, 70), (60, 220)], 30, 8)
    paper.save(photos / "10.jpg")
    rows, err = predicted(tmp_path / "model.keras", photos)
    assert [row[:2] for row in rows] == [
        [str(photos / "2.png"), "blank"],
        [str(photos / "10.jpg"), "middle"],
    ]
    assert "2.png is blank" in err and "10.jpg" not in err
    assert "This model reads pictures" in refused("predict", tmp_path / "model.keras", table)


@pytest.mark.slow
def test_trains_on_a_folder_and_predicts_its_classes(tmp_path):
    generator = np.random.default_rng(0)
    for (channel, name), number in product(enumerate(["red", "green"]), range(20)):
        pixels = generator.integers(120, size=(16, 16, 3), dtype="uint8")
        pixels[..., channel] += 120
        (tmp_path / "data" / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / "data" / name / f"{number}.png")
    model = tmp_path / "model.keras"
    page = tmp_path / "report.html"
    status, out, err = run("train", tmp_path / "data", "--out", model, "--json", "--report", page)
    assert status == 0
    assert f"<b>{json.loads(out)['accuracy']:.1%}</b>" in page.read_text("utf-8")
    assert json.loads(out)["accuracy"] > 0.8
    assert "small CNN" in err
    rows, _ = predicted(model, tmp_path / "data" / "red" / "0.png", tmp_path / "data" / "green")
    assert len(rows) == 21
    assert [row[1] for row in rows[:2]] == ["red", "green"]


@pytest.mark.slow
def test_two_text_columns_are_both_read_in_training_and_after(tmp_path):
    rows = [f"{a},{b},{label}" for label in WORDS for a, b in product(WORDS[label], SUBJECTS)]
    (tmp_path / "a.csv").write_text("\n".join(["标题,正文,态度", *rows]), "utf-8")
    options = ["--text", "标题", "--text", "正文", "--out", tmp_path / "m.keras"]
    assert run("train", tmp_path / "a.csv", *options)[0] == 0
    assert predicted(tmp_path / "m.keras", tmp_path / "a.csv")[0][0][:2] == ["很精彩 电影", "好评"]
    with pytest.raises(SystemExit, match="2"):
        run("train", tmp_path / "a.csv", *options, "--label", "1", "--label", "3")


def test_a_bug_of_ours_is_not_shown_as_the_users_mistake(table, tmp_path, monkeypatch):
    monkeypatch.setattr("cnnbook.tasks.inputs.note_long_texts", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        run("train", table, "--out", tmp_path / "m.keras")


def test_the_option_settles_an_ambiguous_folder(tmp_path):
    for top, below in product(["cat", "dog"], ["in", "out"]):
        (tmp_path / top / below).mkdir(parents=True)
        Image.new("L", (4, 4)).save(tmp_path / top / below / "1.png")
    command = ["train", tmp_path, "--out", tmp_path / "m.keras"]
    assert "--classes top" in refused(*command)
    status, out, _ = run(*command, "--split", "cat,dog", "--json")
    figures = json.loads(out)
    assert (status, figures["copies"], figures["accuracy_without_copies"]) == (0, 2, None)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_another_backend_is_ignored_and_a_full_disk_is_named(trained, table):
    command = [sys.executable, "-m", "cnnbook", "predict", trained[0], table]
    with Path("/dev/full").open("w") as full:
        environment = os.environ | {"KERAS_BACKEND": "jax"}
        done = subprocess.run(command, env=environment, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert done.stderr.endswith(b"Cannot write to standard output: No space left on device\n")
