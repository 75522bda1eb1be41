"""Open a model's file of any kind: ``.keras``, ``.tflite`` or ``.onnx``."""

from collections.abc import Callable
from pathlib import Path

from cnnbook import saving
from cnnbook.tasks import exported_models
from cnnbook.tasks.inputs import Runner


def open_model(path: Path) -> tuple[saving.Card, Callable[[], Runner]]:
    """Read a model's card, and give a function that loads the model, which can take seconds."""
    kind = saving.kind_of_file(path)
    if kind == "ONNX":
        card, runner = exported_models.open_onnx(path)
        return card, lambda: runner
    card = saving.read_card(path)
    if kind == "LiteRT":
        return card, lambda: exported_models.litert_runner(path)

    def load() -> Runner:
        model = saving.load_model(path, card)
        from cnnbook.tasks import keras_models

        return keras_models.runner(model, card)

    return card, load
