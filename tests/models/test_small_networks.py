import keras
import numpy as np
import pytest

from cnnbook import analysis, datasets, models

NAMES = ["lenet", "vgg", "googlenet", "resnet", "convnext", "vit"]
IMAGES = np.random.default_rng(0).random((2, 28, 28, 1), "float32")


@pytest.mark.parametrize("name", NAMES)
def test_each_is_the_network_whose_runs_are_stored(name):
    model, stored = getattr(models, f"small_{name}")(), datasets.measured(f"famous_{name}")
    assert model.output_shape == (None, 10)
    assert model.count_params() == stored["results"]["parameters"]
    assert analysis.multiply_adds(model) == stored["results"]["multiply_adds"]


def test_the_lenet_has_the_count_of_the_simplified_lenet_5():
    assert models.small_lenet().count_params() == 156 + 2416 + 48_120 + 10_164 + 850


def test_the_transformer_costs_what_its_layers_do_by_hand():
    per_token = 4 * 48 * 48 + 2 * 49 * 48 + 2 * 48 * 192
    by_hand = 49 * (16 * 48 + 3 * per_token) + 48 * 10
    assert analysis.multiply_adds(models.small_vit()) == by_hand


def test_attention_to_another_list_counts_each_list_by_its_own_length():
    queries, values = keras.Input((3, 8)), keras.Input((5, 6))
    layer = keras.layers.MultiHeadAttention(num_heads=2, key_dim=4, value_dim=7)
    model = keras.Model([queries, values], layer(queries, value=values))
    by_hand = 3 * (8 * 8 + 14 * 8) + 5 * (6 * 8 + 6 * 14) + 3 * 5 * (8 + 14)
    assert analysis.multiply_adds(model) == by_hand


def test_the_transformer_is_saved_and_loaded_with_its_positions(tmp_path):
    model = models.small_vit(blocks=1)
    model.save(tmp_path / "vit.keras")
    loaded = keras.models.load_model(tmp_path / "vit.keras")
    np.testing.assert_allclose(loaded(IMAGES), model(IMAGES), atol=1e-5)
