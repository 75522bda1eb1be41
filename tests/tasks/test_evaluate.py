import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from cnnbook import datasets, saving, scoring
from cnnbook.cli import main
from cnnbook.errors import InputError
from cnnbook.files.bundled import BUNDLED
from cnnbook.files.sources import read_source
from cnnbook.tasks.classification.out_of_fold import out_of_fold
from cnnbook.tasks.evaluate import evaluate
from cnnbook.tasks.pictures import classify_pictures
from cnnbook.tasks.texts import train_table

pytestmark = pytest.mark.slow

STORED = Path(__file__).parents[1] / "saved_models"


def write_digits(folder, names, count=60):
    images, labels = datasets.mnist()[1]
    for number, (image, label) in enumerate(zip(images[:count], labels, strict=False)):
        if label < len(names):
            (folder / names[label]).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(folder / names[label] / f"{number}.png")
    return folder


def test_scores_are_scikit_learns_for_what_predict_answers(tmp_path):
    source = write_digits(tmp_path, ["ZERO", "one", "二", "one"], 150)
    paths = sorted(source.glob("*/*"))
    (source / "one/cut.png").write_bytes(paths[0].read_bytes()[:100])
    model = saving.load(STORED / "format_1_picture.keras")
    truths = [path.parent.name.lower() for path in paths]
    guesses = [label for label, _ in classify_pictures(*model, paths)]
    result = evaluate(model, source)
    assert result.accuracy == accuracy_score(truths, guesses) < 1
    assert result.balanced_accuracy == pytest.approx(balanced_accuracy_score(truths, guesses))
    wrong = {(p, t, g) for p, t, g in zip(paths, truths, guesses, strict=True) if t != g}
    assert {(found.place, found.label, found.guess) for found in result.mistakes} == wrong
    assert np.all(np.diff([found.confidence for found in result.mistakes]) <= 0)
    assert "cut.png cannot be read" in " ".join(result.notes)


def test_an_unknown_class_counts_as_mistakes_and_an_absent_one_is_named(tmp_path, capsys):
    source, model = write_digits(tmp_path / "a", ["zero", "cat"]), STORED / "format_1_picture.keras"
    assert main(["evaluate", str(model), str(source), "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    sizes = {row["name"]: row["held_out"] for row in figures["classes"]}
    assert sizes == {"zero": 6, "one": 0, "二": 0, "cat": 10}
    assert (figures["accuracy"], figures["balanced_accuracy"]) == (6 / 16, 0.5)
    assert "'cat' (10)" in figures["notes"][1] and "one, 二" in figures["notes"][-1]
    assert str(evaluate(model, source / "zero")).startswith("100.0% on 6 examples")
    (source / "zero").rename(source / "dog")
    with pytest.raises(InputError, match=r"knows none of its classes \('cat', 'dog'\), only 'one'"):
        evaluate(model, source)
    with pytest.raises(InputError, match=r"folders.*not for a model of texts"):
        evaluate(STORED / "format_1_text.keras", source)


def test_a_digit_model_is_scored_on_rows_and_blanks(tmp_path):
    source, (images, _) = write_digits(tmp_path / "a", "012", 20), datasets.mnist()[1]
    (source / "72").mkdir()
    Image.fromarray(np.pad(np.hstack(images[:2]), 9)).resize((296, 184)).save(source / "72/a.png")
    Image.new("L", (99, 99), 200).save(source / "1/paper.png")
    result = evaluate(STORED / "format_1_digit.keras", source)
    assert [(found.place.name, found.guess) for found in result.mistakes] == [
        ("paper.png", "blank")
    ]
    assert result.classes[-1] == ("72", None, 1, 1, 1)
    result.write_report(tmp_path / "a.html")
    assert "paper.png" in (tmp_path / "a.html").read_text("utf-8")


def test_mnist_means_its_test_digits(monkeypatch):
    images, labels = (part[:200] for part in datasets.mnist()[1])
    monkeypatch.setitem(BUNDLED, "mnist", (lambda: (None, (images, labels)), list("0123456789")))
    model, card = saving.load(STORED / "format_1_digit.keras")
    chances = scoring.probabilities(model, scoring.predict(model, images[..., None]))
    result = evaluate((model, card), "mnist")
    assert result.accuracy == np.mean(chances.argmax(axis=1) == labels)
    assert result.review.confidences == pytest.approx(chances.max(axis=1), abs=1e-4)


@pytest.mark.parametrize("version", [1, 2])
def test_stored_text_models_name_the_row_and_shade_the_word(tmp_path, version):
    rows = "text,label\nthe acting is lovely,好\n这部电影太无聊,bad\nunseen lovely,bad\n"
    (tmp_path / "a.csv").write_text(rows, "utf-8")
    result = evaluate(STORED / f"format_{version}_text.keras", tmp_path / "a.csv")
    assert [found[:4] for found in result.mistakes] == [(4, "unseen lovely", "bad", "好")]
    result.write_report(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert 'rgba(86,180,233,0.60);text-decoration:none" title' in page and ">lovely</span>" in page


def test_a_bad_report_path_is_refused_before_any_work(tmp_path, capsys):
    (tmp_path / "old.html").write_text("mine")
    for name, cause in [("no/a.html", "Cannot save in"), ("a.csv", ".html"), ("old.html", "force")]:
        for command in [["train", "mnist", "--out", f"{tmp_path}/m.keras"], ["evaluate", "m", "x"]]:
            assert main([*command, "--report", str(tmp_path / name)]) == 1
            assert cause in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_tiny_pictures_get_a_second_opinion_that_ignores_their_own_label(tmp_path):
    source = write_digits(tmp_path, "012", 400)
    moved = (source / "0/3.png").rename(source / "1/3.png")
    examples = read_source(source)
    guesses = out_of_fold(examples, np.arange(len(examples.labels))).argmax(axis=1)
    assert guesses[examples.inputs.index(moved)] == 0
    assert np.mean(guesses == examples.labels) > 0.95


def test_wrong_labels_are_found_among_the_training_texts(tmp_path):
    generator, planted = np.random.default_rng(0), {5, 50, 77, 120, 181}
    words = [[f"{start}{end}" for end in "abcdefghijklmnopqrst"] for start in "xy"]
    rows = [
        f"{' '.join(generator.choice(words[row % 2], 5))},{(row + (row in planted)) % 2}"
        for row in range(2, 200)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["text,label", *rows]))
    assert {found.place for found in train_table(tmp_path / "a.csv").suspects} == planted
