import csv
import json
import re
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import keras
import numpy as np
import pytest
from PIL import Image, ImageOps
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from cnnbook import datasets, models, pretrained, saving, scoring
from cnnbook.cli import main
from cnnbook.datasets.digits import DATA
from cnnbook.pretrained import quick_convnext
from cnnbook.tasks import pictures
from cnnbook.tasks.classification import linear, rare_classes
from cnnbook.tasks.classification.pictures import fine_tuning, fitting
from cnnbook.tasks.predict import predict_files

pytestmark = pytest.mark.slow


def noise(folder, names, side=8):
    for number, name in enumerate(names.split()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pixels = np.random.default_rng(number).integers(256, size=(side, side, 3), dtype="uint8")
        Image.fromarray(pixels).save(folder / name, "PNG")
    return folder


def test_a_class_of_copies_is_too_small(tmp_path):
    noise(tmp_path, "a/1 a/2 b/3")
    shutil.copy(tmp_path / "b/3", tmp_path / "b/copy")
    with pytest.raises(ValueError, match=r"'b' .* too small"):
        pictures.train_folder(tmp_path)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ("auto", r"No convnext_tiny\. .*--weights.*--network light.*--network small"),
        ("light", r"No mobilenet_v2\. .*--weights, or try --network small"),
    ],
)
def test_photos_without_the_weights_get_advice(tmp_path, monkeypatch, network, message):
    def offline(name):
        raise ConnectionError(f"No {name}.")

    monkeypatch.setattr(pretrained, "download", offline)
    with pytest.raises(ConnectionError, match=message):
        pictures.train_folder(noise(tmp_path, "a/1 a/2 b/3 b/4", side=65), network=network)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"side": 100}, "multiple of 32"),
        ({"network": "small", "fine_tune": True}, "no --fine-tune"),
        ({"network": "pretrained", "weights": __file__}, "not a copy"),
    ],
)
def test_options_that_cannot_work_are_refused(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        pictures.train_folder(noise(tmp_path, "a/1 a/2 b/3 b/4"), **options)


def head(features, labels, balance=False):
    folds = linear.make_folds(labels, np.arange(len(labels)), 5)
    (kernel, bias), logits = fitting.fit_head(features, labels, folds)
    if balance:
        bias = bias + rare_classes.logit_adjustment(labels, np.concatenate(folds), logits)
    return lambda rows: rows @ kernel + bias


@pytest.mark.parametrize("classes", [2, 3])
def test_the_head_gives_scikit_learns_probabilities(classes):
    features, labels = np.random.default_rng(0).normal(size=(30, 5)), np.arange(30) % classes
    logits = head(features, labels)(features)
    regression = LogisticRegression(C=fitting.HEAD_C).fit(features, labels)
    np.testing.assert_allclose(
        keras.ops.softmax(logits), regression.predict_proba(features), atol=1e-5
    )


def test_the_head_finds_a_rare_class_though_it_fits_every_example():
    generator = np.random.default_rng(0)
    labels = np.r_[np.arange(600) % 20 == 0, np.arange(2000) % 2].astype(int)
    features = generator.normal(size=(2600, 400)) + 0.15 * labels[:, None]
    logits = head(features[:600], labels[:600], balance=True)(features[600:])
    plain = LogisticRegression(C=fitting.HEAD_C).fit(features[:600], labels[:600])
    assert np.mean(logits.argmax(axis=1) == labels[600:]) > 0.77
    assert plain.score(features[600:], labels[600:]) < 0.65


@pytest.mark.parametrize("ending", [[], [keras.layers.Softmax(), keras.layers.Flatten()]])
def test_confidence_is_the_same_from_logits_and_from_a_softmax(tmp_path, ending):
    stack = [keras.Input((8, 8, 3)), keras.layers.Flatten(), keras.layers.Dense(2), *ending]
    model = keras.Sequential(stack)
    model.set_weights([np.zeros((192, 2)), np.log([1, 99])])
    saving.save(model, saving.Card("picture", ["a", "b"]), tmp_path / "m.keras")
    for count in [1, 9]:
        paths = [noise(tmp_path, "1") / "1"] * count
        answers = pictures.classify_pictures(*saving.load(tmp_path / "m.keras"), paths)
        assert answers == [("b", pytest.approx(0.99))] * count


@pytest.mark.parametrize("network", ["pretrained", "light", "small"])
def test_bursts_with_arbitrary_labels_stay_whole(tmp_path, network, pretrained_weights, weights_of):
    weights_of("convnext_tiny")
    generator = np.random.default_rng(1)
    for scene in range(20):
        colours = Image.fromarray(generator.integers(256, size=(7, 7, 3), dtype="uint8"))
        whole = colours.resize((260, 260))
        frames = [whole.crop((shift, shift, 240 + shift, 240 + shift)) for shift in (0, 8, 16)]
        (folder := tmp_path / "ab"[scene % 2]).mkdir(exist_ok=True)
        for number, frame in enumerate([*frames, ImageOps.mirror(frames[0]), whole]):
            frame.save(folder / f"{scene}-{number}.jpg")
    result = pictures.train_folder(tmp_path, network=network)
    scenes = Counter(result.review.examples.inputs[row].stem[:-2] for row in result.review.rows)
    assert list(scenes.values()) == [5] * 4
    assert np.ptp(result.accuracy_interval) > 0.6  # four scenes, not twenty pictures


def test_the_small_network_finds_a_rare_class():
    (images, labels), _ = datasets.fashion_mnist()
    # T-shirts, and the shirts that they resemble
    common, rare = (images[labels == label, ::2, ::2] for label in (0, 6))
    result = pictures.train_pictures(
        [*common[:950], *rare[:50]], [0] * 950 + [1] * 50, balance=True
    )
    fresh = np.concatenate([common[-500:], rare[-500:]])[..., None].repeat(3, axis=3)
    logits = scoring.predict(result.model, fresh) + result.card.adjustment
    assert np.mean(logits.argmax(axis=1) == np.repeat([0, 1], 500)) > 0.65


def test_a_blank_picture_keeps_its_place_among_digits(tmp_path):
    model = keras.Sequential([keras.Input((28, 28, 1)), keras.layers.Flatten()])
    model.add(keras.layers.Dense(2))
    model.set_weights([np.zeros((784, 2)), np.log([1, 3])])
    page = Image.new("L", (200, 200), 255)
    page.save(tmp_path / "blank.png")
    page.paste(0, (95, 50, 105, 150))
    page.save(tmp_path / "one.png")
    paths = [tmp_path / "blank.png", tmp_path / "one.png"]
    answers = pictures.classify_pictures(model, saving.Card("digit", ["0", "1"]), paths)
    assert answers == [("blank", None), ("1", pytest.approx(0.75))]


def test_tiny_pictures_in_classes_0_to_10_with_a_damaged_one(tmp_path):
    (images, labels), _ = datasets.small_digits()
    names = [*labels[:400], *[10] * 40]
    squares = [*images[:400, ..., 0], *np.random.default_rng(0).integers(17, size=(40, 8, 8))]
    for number, (name, square) in enumerate(zip(names, squares, strict=True)):
        (tmp_path / str(name)).mkdir(exist_ok=True)
        Image.fromarray((15 * square).astype("uint8")).save(tmp_path / f"{name}/{number}.png")
    (tmp_path / "3/cut.png").write_bytes((tmp_path / "10/400.png").read_bytes()[:60])

    result = pictures.train_folder(tmp_path)
    assert result.card.class_names == [str(number) for number in range(11)]
    assert result.accuracy > 0.85 > 0.2 > result.baselines["majority"]
    assert sum(row.trained_on + row.held_out for row in result.classes) == 440
    assert "small CNN" in "".join(result.notes) and "cut.png" in "".join(result.notes)


def test_predict_repeats_the_score_that_train_reported(tmp_path, capsys, pretrained_weights):
    with zipfile.ZipFile(DATA / "clip_art.zip") as archive:
        for prefix in ["train/fruit", "train/bugs", "test/fruit", "test/bugs"]:
            names = [name for name in archive.namelist() if name.startswith(prefix)]
            archive.extractall(tmp_path / "art", names[:10])
    out = str(tmp_path / "art.keras")
    options = ["--weights", str(pretrained_weights), "--out", out, "--json"]
    assert main(["train", str(tmp_path / "art"), *options]) == 0
    printed = capsys.readouterr()
    assert "MobileNetV2, at 224" in printed.err
    assert main(["predict", out, str(tmp_path / "art/test")]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    right = [row["label"] in row["input"] for row in rows]
    assert len(right) == 20
    assert np.mean(right) == json.loads(printed.out)["accuracy"] > 0.7


def test_litert_gives_convnexts_features(weights_of):
    weights = weights_of("convnext_tiny")
    photos = np.stack([datasets.photograph(name, 64) for name in ["cat", "coffee"]])
    model = quick_convnext.flatbuffer(pretrained.read_weights(weights), photos.shape)
    quick = quick_convnext.interpreter(model)(photos)
    exact = models.backbone("convnext_tiny", side=64, weights=weights)(photos).numpy()
    assert (np.linalg.norm(quick - exact, axis=1) < 0.08 * np.linalg.norm(exact, axis=1)).all()


def test_weights_of_a_relative_of_convnext_are_refused(tmp_path):
    save_file({"stem.0.weight": np.zeros((128, 3, 4, 4), "float32")}, tmp_path / "base")
    folder = noise(tmp_path / "pictures", "a/1 a/2 b/3 b/4")
    with pytest.raises(ValueError, match="base does not fit convnext_tiny"):
        pictures.train_folder(folder, weights=tmp_path / "base", side=32)


def test_the_saved_convnext_gives_the_score_and_flags_what_is_new(tmp_path, weights_of):
    kinds = {"classes": ["bird", "fruit"], "size": 64, "scale": (0.7, 0.9)}
    for part, count in [("train", 120), ("test", 40)]:
        scenes = datasets.scenes(count, "train", seed=count, **kinds)
        datasets.write_class_folders(tmp_path / part, scenes.images, scenes.labels, ["a", "b"])
    result = pictures.train_folder(tmp_path, weights=weights_of("convnext_tiny"), side=64)
    assert "ConvNeXt-Tiny, at 64" in "".join(result.notes)
    saving.save(result.model, result.card, out := tmp_path / "m.keras")
    held_out = sorted((tmp_path / "test").glob("*/*"))
    odd = [datasets.photograph(name) for name in ["astronaut", "coffee"]]
    rows, notes = predict_files(out, held_out + odd, unfamiliar=True)
    wrong = {row.input for row in rows[:-2] if row.label != Path(row.input).parent.name}
    assert wrong == {str(mistake.place) for mistake in result.mistakes}
    assert result.accuracy > 0.75
    flags = [row.more["unfamiliar"] for row in rows]
    assert all(flags[-2:]) and np.mean(flags[:-2]) < 0.15
    assert len(notes) == sum(flags) and notes[-1].startswith(f"<input {len(rows) - 1}> is unfam")


def test_fine_tuning_is_kept_only_if_validation_improves(monkeypatch, pretrained_weights):
    (images, labels), _ = datasets.mnist()
    data, options = (images[:600], labels[:600]), {"network": "light", "side": 32}
    frozen = pictures.train_pictures(*data, **options)
    tuned = pictures.train_pictures(*data, fine_tune=True, **options)
    assert "and was kept" in "".join(tuned.notes)
    assert tuned.accuracy > frozen.accuracy + 0.03

    def ruin(tuner, *_):
        tuner.tuned_part.set_weights([0 * each for each in tuner.tuned_part.get_weights()])

    monkeypatch.setattr(fine_tuning.Tuner, "train", ruin)
    ruined = pictures.train_pictures(*data, fine_tune=True, **options)
    assert "so it was not kept" in "".join(ruined.notes)
    for ours, theirs in zip(ruined.model.get_weights(), frozen.model.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_the_small_network_is_calibrated_and_flags_noise(tmp_path):
    (images, labels), (fresh, truth) = datasets.fashion_mnist()
    result = pictures.train_pictures(images[:600, ::2, ::2], labels[:600])
    saving.save(result.model, result.card, tmp_path / "m.keras")
    model, card = saving.load(tmp_path / "m.keras")
    speckles = np.random.default_rng(0).integers(256, size=(20, 14, 14))
    with pytest.warns(UserWarning, match="Unlike the training pictures") as caught:
        found = pictures.classify_pictures(model, card, [*fresh[:500, ::2, ::2], *speckles])
    flagged = np.array(re.findall(r"\d+", str(caught[0].message)), int)
    assert np.sum(flagged >= 500) >= 10 and np.sum(flagged < 500) < 50
    guesses, confidences = np.array(found[:500], float).T
    assert abs(confidences.mean() - np.mean(guesses == truth[:500])) < 0.1
