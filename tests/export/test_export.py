import re
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
from keras import layers
from PIL import Image

from cnnbook import datasets, models, saving
from cnnbook.cli import main
from cnnbook.export import export, onnx_model
from cnnbook.export.source import Source
from cnnbook.tasks import exported_models
from cnnbook.tasks.inputs import Runner
from cnnbook.tasks.predict import predict_files

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "saved_models"
PICTURES = list(datasets.scenes(4, "test", seed=5).images)


def block_model(activation=None):
    """Give a small model with ConvNeXt's layers, and a card that can flag pictures."""
    x = pixels = keras.Input((24, 24, 3))
    x = layers.Conv2D(80, 4, strides=4)(layers.Rescaling(1 / 255)(x))
    x = layers.GlobalAveragePooling2D()(models.convnext.convnext_block(x, "block"))
    model = keras.Model(pixels, layers.Dense(3, activation)(x))
    model.get_layer("block_scale").set_weights([np.ones((1, 1, 80, 1))])
    familiar = {"directions": np.eye(80)[:, :40].tolist(), "share": 0.5, "amount": 1e6}
    return model, saving.Card("picture", ["猫", "b", "c"], familiar=familiar)


@pytest.mark.slow
@pytest.mark.parametrize("ending", [".tflite", ".onnx"])
@pytest.mark.parametrize("name", ["format_1_digit", "format_1_picture", "format_2_text", "softmax"])
def test_an_exported_model_predicts_as_the_saved_one_does(tmp_path, name, ending):
    saved, inputs = STORED / f"{name}.keras", PICTURES
    if name == "softmax":
        saving.save(*block_model("softmax"), saved := tmp_path / "m.keras")
    elif name.endswith("digit"):
        inputs = list(datasets.mnist()[1].images[200:205])
    elif name.endswith("text"):
        (inputs := tmp_path / "a.txt").write_text("good\nA dull, tired and very bad film.\n")
    out = export(saved, tmp_path / f"模型{ending}").path
    expected, found = (predict_files(each, inputs, top=2, unfamiliar=True) for each in [saved, out])
    assert found[1] == expected[1]
    for ours, theirs in zip(found[0], expected[0], strict=True):
        assert tuple(ours) == pytest.approx(tuple(theirs), abs=1e-4)
        assert ours.more == pytest.approx(theirs.more, abs=1e-4)


@pytest.mark.slow
def test_litert_needs_no_tensorflow_and_the_manuals_example_no_cnnbook(tmp_path):
    saving.save(*block_model(), tmp_path / "m.keras")
    assert main(["export", str(tmp_path / "m.keras"), "--out", str(tmp_path / "pets.tflite")]) == 0
    Image.fromarray(PICTURES[0]).save(tmp_path / "photo.jpg")
    manual = (ROOT / "book/reference/model_file.md").read_text("utf-8")
    example = re.search(r"```python\n(import json, zipfile.*?)```", manual, re.S)[1]
    code = f"""import sys; sys.modules.update(tensorflow=None, keras=None, sklearn=None)\n{example}
from cnnbook.cli import main; sys.exit(main(["predict", "pets.tflite", "photo.jpg"]))"""
    said = subprocess.check_output([sys.executable, "-Xutf8", "-c", code], cwd=tmp_path)
    label, _, row = said.decode().splitlines()
    assert row.startswith(f"photo.jpg,{label},")


@pytest.mark.slow
def test_rounded_weights_are_smaller_and_answer_nearly_the_same():
    source = Source(*block_model())
    model = onnx_model.convert(source)
    size = model.ByteSize()
    onnx_model.round_weights(model)
    assert model.ByteSize() < 0.6 * size
    assert 1e-6 < source.difference(exported_models.onnx_runner(model.SerializeToString())) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("logit", [0, np.nan])
def test_a_conversion_that_disagrees_with_keras_leaves_no_file(tmp_path, monkeypatch, logit):
    wrong = Runner((), lambda batch: {"logits": np.full((len(batch), 10), logit, "float32")})
    monkeypatch.setattr(exported_models, "litert_runner", lambda _: wrong)
    with pytest.raises(ValueError, match="differ from Keras's"):
        export(STORED / "format_1_digit.keras", tmp_path / "m.tflite")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "out", "message"),
    [
        ("format_1_digit", "m.pb", r"\.tflite or \.onnx or \.html"),
        ("format_1_digit", "mine.html", "--force"),
        ("format_2_text", "m.html", "pictures and digits"),
        ("format_1_text", "m.tflite", "Train it again"),
    ],
)
def test_what_cannot_be_exported_is_refused(tmp_path, capsys, name, out, message):
    (tmp_path / "mine.html").write_text("mine")
    assert main(["export", str(STORED / f"{name}.keras"), "--out", str(tmp_path / out)]) == 1
    assert re.search(message, capsys.readouterr().err)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_missing_converter_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tf2onnx", None)
    with pytest.raises(ValueError, match=r"\[export\] extra"):
        export(STORED / "format_1_digit.keras", tmp_path / "m.onnx")


@pytest.mark.parametrize("content", [b"\x08\x07 cut short", b"\x1c\0\0\0TFL3 cut short"])
def test_a_damaged_export_gets_a_message(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(ValueError, match=r"cannot load|damaged"):
        predict_files(tmp_path / "model", PICTURES)
