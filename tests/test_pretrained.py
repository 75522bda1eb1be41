from pathlib import Path

import huggingface_hub
import keras
import numpy as np
import pytest
from keras import layers
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import save_file

from cnnbook import datasets, models, pretrained
from cnnbook.tasks.classification.pictures import copies, reading

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def network():
    return models.mobilenet_v2()


@pytest.fixture
def offline(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))


def test_a_builder_takes_a_published_name_or_a_file(pretrained_weights):
    expected = pretrained.read_weights(pretrained_weights)["bn2.running_var"]
    for weights in ("imagenet", "timm/mobilenetv2_100.ra_in1k", pretrained_weights):
        model = models.mobilenet_v2(side=32, classes=7, weights=weights)
        assert np.array_equal(model.get_layer("top_norm").moving_variance, expected)
        assert not model.get_layer("logits").bias.numpy().any()


def test_a_download_is_announced_with_its_size_and_a_cached_file_is_not(monkeypatch, capsys):
    cache = iter([None, "file"])
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *a, **k: next(cache))
    for name in ("get_hf_file_metadata", "hf_hub_download"):
        monkeypatch.setattr(huggingface_hub, name, lambda *a, **k: "file")
    for announcements in (1, 0):
        assert pretrained.download("convnext_tiny") == Path("file")
        printed = capsys.readouterr()
        assert (printed.out, printed.err.count("114 MB")) == ("", announcements)


class LayerScale(layers.Layer):
    def build(self, shape):
        self.factors = self.add_weight(shape[-1:], "ones", name="factors")

    def call(self, x):
        return x * self.factors


@pytest.fixture
def newcomer(monkeypatch, tmp_path):
    """A new backbone, as one builder and one row, and its arrays in PyTorch's order."""
    names = {"stem": "stem.0", r"norm_(\d)": r"norms.\1", "dw": "dw", "scale": "block.gamma"}
    names |= {"mix": "mlp.fc1", "logits": "head.fc"}
    row = pretrained.Checkpoint("new", "someone/new", "0", "MIT", names, "head.fc", classes=2)
    monkeypatch.setattr(pretrained, "CHECKPOINTS", [*pretrained.CHECKPOINTS, row])
    monkeypatch.setattr(pretrained, "download", {"someone/new": tmp_path / "file"}.get)
    shapes = {"stem.0": (4, 3, 2, 3), "dw": (4, 1, 2, 2), "mlp.fc1": (4, 4), "head.fc": (2, 4)}
    shapes |= {"norms.0": (4,), "norms.1": (4,)}
    draw = np.random.default_rng(0).uniform
    arrays = {f"{name}.weight": draw(-1, 1, shape) for name, shape in shapes.items()}
    arrays |= {f"{name}.bias": draw(-1, 1, shape[0]) for name, shape in shapes.items()}
    for name in ("block.gamma", "norms.0.running_mean", "norms.0.running_var"):
        arrays[name] = draw(0.5, 1, 4)
    stack = [
        keras.Input((3, 4, 3)),
        layers.Conv2D(4, (2, 3), name="stem"),
        layers.BatchNormalization(epsilon=1e-9, name="norm_0"),
        layers.DepthwiseConv2D(2, name="dw"),
        layers.LayerNormalization(epsilon=1e-9, name="norm_1"),
        layers.Conv2D(4, 1, name="mix"),
        LayerScale(name="scale"),
        layers.Flatten(),
        layers.Dense(2, name="logits"),
    ]
    return keras.Sequential(stack, name="new"), arrays, tmp_path / "file"


def test_one_row_loads_every_kind_of_layer_as_pytorch_defines_it(newcomer):
    model, arrays, path = newcomer
    save_file(arrays, path)
    image = np.random.default_rng(1).random((3, 4, 3))

    def weighted(formula, name, x):
        return np.einsum(formula, arrays[f"{name}.weight"], x) + arrays[f"{name}.bias"]

    x = weighted("oihw,yxihw->yxo", "stem.0", sliding_window_view(image, (2, 3), (0, 1)))
    x = (x - arrays["norms.0.running_mean"]) / arrays["norms.0.running_var"] ** 0.5
    x = weighted("cihw,hwc->c", "dw", weighted("c,yxc->yxc", "norms.0", x))
    x = weighted("oi,i->o", "mlp.fc1", weighted("c,c->c", "norms.1", (x - x.mean()) / x.std()))
    expected = weighted("oi,i->o", "head.fc", x * arrays["block.gamma"])
    found = pretrained.load_weights(model, "imagenet")(image[None])[0]
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [("norms.2.bias", 4, "no layer takes its norms.2"), ("head.fc.weight", (4, 2), "is shaped")],
)
def test_a_file_for_a_related_network_changes_no_weight(newcomer, name, shape, message):
    model, arrays, path = newcomer
    save_file(arrays | {name: np.ones(shape)}, path)
    before = model.get_weights()
    with pytest.raises(ValueError, match=message):
        pretrained.load_weights(model, path)
    assert all(map(np.array_equal, before, model.get_weights()))


def test_scaling_standardises_imagenets_pixels():
    mean_and_one_above = 255 * np.array([[[[0.485, 0.456, 0.406], [0.714, 0.680, 0.631]]]])
    scaled = models.imagenet_scaling()(mean_and_one_above)
    np.testing.assert_allclose(scaled[0, 0], [[0, 0, 0], [1, 1, 1]], atol=1e-5)


def test_other_files_are_refused_by_name(network, tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        pretrained.load_weights(network, tmp_path / "missing")
    (tmp_path / "page").write_text("<html>Sign in</html>")
    with pytest.raises(ValueError, match="page is not a copy"):
        pretrained.load_weights(network, tmp_path / "page")
    save_file({"conv1.weight": np.zeros(3)}, tmp_path / "resnet")
    with pytest.raises(ValueError, match="resnet does not fit"):
        pretrained.load_weights(network, tmp_path / "resnet")


def test_clip_art_is_small_and_has_every_class_in_every_part_and_no_copies():
    parts = datasets.clip_art()
    assert (ROOT / "cnnbook/datasets/data/clip_art.zip").stat().st_size < 2e6
    assert all(np.bincount(part.labels, minlength=6).min() >= 7 for part in parts)
    thumbnails = [reading.thumbnail(image) for part in parts for image in part.images]
    labels = np.concatenate([part.labels for part in parts])
    assert not any(map(len, copies.similar(np.array(thumbnails), labels, None)))
    assert len(datasets.imagenet_classes()) == 1000
