import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from cnnbook import datasets, saving, scoring
from cnnbook.cli import main
from cnnbook.export import export
from cnnbook.tasks import mnist
from cnnbook.tasks.classification import calibration
from cnnbook.tasks.predict import predict_files


@pytest.mark.slow
def test_the_command_saves_the_model_that_it_scored(tmp_path, capsys):
    assert main(["train", "mnist", "--out", str(tmp_path / "m.keras"), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    model, card = saving.load(tmp_path / "m.keras")
    _, test = datasets.mnist()
    assert printed["accuracy"] == scoring.accuracy(model, test.images[..., None], test.labels)
    assert printed["accuracy"] > 0.989
    assert printed["seconds"] > 0
    chances = scoring.probabilities(model, scoring.predict(model, test.images[..., None]))
    assert calibration.error(chances, test.labels) < 0.01
    assert card.class_names == list("0123456789")


@pytest.mark.slow
def test_the_model_of_clothes_names_dark_ones_on_a_light_ground(tmp_path, capsys):
    model = str(tmp_path / "m.keras")
    assert main(["train", "fashion-mnist", "--out", model, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] > 0.92
    images, labels = (part[:100] for part in datasets.fashion_mnist()[1])
    files = [tmp_path / f"{number}.jpg" for number in range(len(images))]
    for image, file in zip(images, files, strict=True):
        photo = Image.new("RGB", (640, 480), "linen")
        photo.paste("navy", (200, 60), Image.fromarray(image[:, ::-1]).resize((336, 336)))
        photo.save(file)
    predictions, _ = predict_files(model, files)
    names = np.take(datasets.FASHION_CLASSES, labels)
    assert np.mean([each.label for each in predictions] == names) > 0.75


@pytest.mark.slow
@pytest.mark.parametrize("preset", [*mnist.PRESETS.values(), *mnist.FASHION_PRESETS.values()])
def test_the_same_seed_gives_the_same_model(preset):
    (images, labels), _ = datasets.mnist()
    short, digits = replace(preset, epochs=1.5), (images[:600], labels[:600])
    first, again, other = (
        mnist.fit(short, datasets.Images(*digits), seed=seed).get_weights()[-2]
        for seed in (3, 3, 4)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.slow
def test_the_accurate_model_of_clothes_ignores_mirroring_and_exports(tmp_path):
    images, labels = (part[:300] for part in datasets.fashion_mnist()[0])
    short = replace(mnist.FASHION_PRESETS["accurate"], epochs=1)
    model = mnist.fit(short, datasets.Images(images, labels))
    pictures = images[:8, ..., None]
    logits = scoring.predict(model, pictures)
    calibration.scale(model, 2)
    saving.save(model, mnist.FASHION_CARD, path := tmp_path / "m.keras")
    mirrored = scoring.predict(saving.load(path)[0], pictures[:, :, ::-1])
    assert np.ptp(logits) > 0.01
    np.testing.assert_allclose(mirrored, 2 * logits, atol=1e-4)
    assert export(path, tmp_path / "m.tflite").path.exists()  # It checks the copy against Keras.


@pytest.mark.parametrize(
    ("name", "cause"),
    [("old.keras", "--force"), ("no/m.keras", "Cannot save in"), ("m.h5", "end in .keras")],
)
def test_a_bad_path_is_refused_before_training(tmp_path, monkeypatch, capsys, name, cause):
    (tmp_path / "old.keras").write_text("mine")
    monkeypatch.setattr(mnist, "fit", lambda *_, **__: pytest.fail("training began"))
    assert main(["train", "mnist", "--out", str(tmp_path / name)]) == 1
    assert cause in capsys.readouterr().err
    assert (tmp_path / "old.keras").read_text() == "mine"
