"""The cases whose right result shows only after training, through the commands."""

import errno
import json
import shutil
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from cnnbook import datasets, saving
from cnnbook.cli import main
from cnnbook.export import export
from cnnbook.tasks import seen
from tests import cases

pytestmark = pytest.mark.slow

STORED = Path(__file__).parents[1] / "saved_models"


@pytest.fixture
def run(capsys):
    """Run a command that succeeds, and give its JSON and its notes."""

    def run(*arguments):
        status = main([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return json.loads(printed.out), printed.err

    return run


@pytest.fixture
def refusal(capsys):
    def refusal(*arguments):
        assert main(list(map(str, arguments))) == 1
        printed = capsys.readouterr()
        assert not printed.out
        return printed.err

    return refusal


@pytest.fixture
def model(tmp_path):
    return tmp_path / "m.keras"


def test_noise_beside_telling_masks_scores_as_a_coin_does(run, tmp_path, model):
    source = cases.write("masks_beside", tmp_path / "a")
    options = ["--task", "classification", "--network", "small", "--side", 32]
    result, _ = run("train", source, "--out", model, *options)
    assert sum(row["trained_on"] + row["held_out"] for row in result["classes"]) == 100
    assert result["accuracy"] < 0.8


def test_an_own_split_is_scored_whole_and_again_without_its_true_copies(
    run, tmp_path, model, weights_of
):
    source = cases.write("look_alike", tmp_path / "a")
    for path in sorted(source.glob("train/sound/*"))[:3]:
        shutil.copy(path, source / "test/cracked" / f"copy {path.name}")
    result, notes = run("train", source, "--out", model, "--weights", weights_of("convnext_tiny"))
    assert sum(row["held_out"] for row in result["classes"]) == 53
    assert result["copies"] == 3 and "copy " in notes
    assert result["accuracy_without_copies"] == pytest.approx(result["accuracy"] * 53 / 50)


def test_one_scale_for_16_bits_is_kept_and_used_everywhere(run, tmp_path, model):
    source = cases.write("exposures", tmp_path / "a")
    result, notes = run("train", source, "--out", model)
    assert result["accuracy"] == 1 and notes.startswith("Read 80 pictures")
    for file in [model, export(model, tmp_path / "m.tflite").path]:
        rows, _ = run("predict", file, source / "dim/0.png", source / "bright/1.png")
        assert [row["label"] for row in rows] == ["dim", "bright"]
    scores, notes = run("evaluate", model, source)
    assert scores["accuracy"] == 1 and "seen 64 of these 80" in notes


def test_a_dark_row_of_pixels_gets_the_same_answer_alone(run, tmp_path, model):
    small = cases.digits(3)[:80, ::2, ::2].reshape(80, -1)
    rows = [["bright", *row] if n % 2 else ["dark", *(row // 18)] for n, row in enumerate(small)]
    header = ["label", *(f"pixel{n}" for n in range(196))]
    run("train", cases.table(tmp_path / "all.csv", [header, *rows]), "--out", model)
    together, _ = run("predict", model, tmp_path / "all.csv")
    alone, _ = run("predict", model, cases.table(tmp_path / "dark.csv", [header, *rows[::2]]))
    assert {row["label"] for row in alone} == {"dark"}
    confidences = [[row["confidence"] for row in each] for each in (alone, together[::2])]
    np.testing.assert_allclose(*confidences, atol=1e-5)


def test_a_rare_class_is_named_or_found_with_true_confidence(run, tmp_path, model):
    source, (bad, good) = cases.write("rare_class", tmp_path), cases.sentences()
    fresh = cases.table(
        tmp_path / "new.csv", [["text"], *([t] for t in [*bad[-80:], *good[-4000:]])]
    )
    is_bad = np.arange(4080) < 80
    plain, notes = run("train", source, "--out", model)
    assert plain["accuracy"] >= plain["baselines"]["majority"] and "--balance" in notes

    run("train", source, "--out", model, "--force", "--balance")
    rows, _ = run("predict", model, fresh)
    said_bad = np.array([row["label"] == "bad" for row in rows])
    confidences = np.array([row["confidence"] for row in rows])
    assert said_bad[is_bad].mean() > 0.2
    for answers, is_right in [(said_bad, is_bad), (~said_bad, ~is_bad)]:
        assert confidences[answers].mean() == pytest.approx(is_right[answers].mean(), abs=0.05)


def test_evaluate_scores_the_held_out_table_and_counts_seen_texts(run, tmp_path, model):
    source = cases.write("two_tables", tmp_path / "a")
    trained, _ = run("train", source, "--out", model)
    scores, notes = run("evaluate", model, source)
    assert scores["accuracy"] == trained["accuracy"] and "seen" not in notes
    assert "seen about 600 of these 600" in run("evaluate", model, source / "train.csv")[1]


def test_a_texts_fingerprint_confirms_no_guess():
    trained = seen.remember([b"text %d" % n for n in range(1000)], "text")
    assert len(trained["fingerprints"]) / trained["modulus"] > 0.05
    assert seen.note_seen(trained, [b"text 7"]) == []
    assert seen.note_seen(trained, [b"guess %d" % n for n in range(5000)]) == []
    (note,) = seen.note_seen(trained, [b"text %d" % n for n in range(700, 1700)])
    assert int(note.split("about ")[1].split()[0]) == pytest.approx(300, abs=25)


def test_a_first_text_of_one_word_is_answered(run, tmp_path):
    rows, _ = run(
        "predict", STORED / "format_2_text.keras", cases.write("one_word_first", tmp_path)
    )
    assert len(rows) == 9 and rows[0]["input"] == "terrible"


def test_changed_ids_are_noted_and_json_gives_them_exactly(run, capsys, tmp_path):
    ids = ["@alice", "+44 20", "7"]
    path = cases.table(tmp_path / "a.csv", [("id", "text"), *((each, "lovely") for each in ids)])
    command = ["predict", str(STORED / "format_2_text.keras"), str(path), "--keep", "id"]
    assert main(command) == 0
    assert "2 cells such as '@alice'" in capsys.readouterr().err
    assert [row["id"] for row in run(*command)[0]] == ids


def test_signs_are_marked_and_another_row_is_named(run, tmp_path):
    for name, text in {"1": "-3.5", "2": "2.75", "3": "72\n43"}.items():
        page = Image.new("L", (800, 600), 225)
        ImageDraw.Draw(page).text((250, 150), text, 30, ImageFont.load_default(90), spacing=60)
        page.save(tmp_path / f"{name}.png")
    rows, notes = run("predict", STORED / "format_1_digit.keras", tmp_path)
    shapes = ["".join("#" if c.isdecimal() else c for c in row["label"]) for row in rows]
    assert shapes == ["?#?#", "#?##", "##"]
    assert "3.png has another row" in notes and notes.count("\n") == 1


def test_predict_reads_a_zip(run, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for number in range(2):
            Image.fromarray(datasets.mnist()[1].images[number]).save(tmp_path / "a.png")
            archive.write(tmp_path / "a.png", f"scans/{number}.png")
    rows, _ = run("predict", STORED / "format_1_digit.keras", tmp_path / "a.zip")
    assert [(row["input"][-11:], row["label"]) for row in rows] == [
        ("scans/0.png", "7"),
        ("scans/1.png", "2"),
    ]


def test_outputs_of_nan_give_no_labels(refusal, tmp_path, model):
    network = keras.Sequential(
        [keras.Input((4, 4, 3)), keras.layers.Flatten(), keras.layers.Dense(2)]
    )
    marker = np.float32(0.123456)
    network.layers[-1].bias.assign([marker, 0])
    saving.save(network, saving.Card("picture", ["a", "b"]), model)
    path = export(model, tmp_path / "m.onnx").path
    path.write_bytes(path.read_bytes().replace(marker.tobytes(), np.float32("nan").tobytes()))
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    assert "NaN" in refusal("predict", path, tmp_path / "a.png")
    said = refusal("evaluate", path, tmp_path)
    assert "ONNX" in said and ".keras" in said and "damaged" not in said


def test_a_full_temporary_folder_is_not_blamed_on_the_model(refusal, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(keras.saving, "load_model", full)
    said = refusal(
        "predict", STORED / "format_2_text.keras", cases.write("one_word_first", tmp_path)
    )
    assert "No space left" in said and "is not a model" not in said
