"""Put a digit classifier into the book's sketchpad, where ``network.js`` runs it."""

import base64
import json
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers
from numpy.typing import ArrayLike

from cnnbook import datasets, models, saving, scoring, training
from cnnbook.augmentation import random_slant
from cnnbook.errors import InputError
from cnnbook.files.atomic import replacing

FOLDER = Path("book", "_static", "playground")

# One layer as the page reads it.
Step = dict[str, Any]

# These move no value in memory, or act only in training, so the page has nothing to do for them.
SKIPPED = (
    layers.Dropout,
    layers.Flatten,
    layers.RandomRotation,
    layers.RandomTranslation,
    layers.RandomZoom,
    layers.Reshape,
    layers.SpatialDropout2D,
)
OPERATIONS = {
    layers.Activation: "scale",
    layers.AveragePooling2D: "average",
    layers.BatchNormalization: "scale",
    layers.Conv2D: "convolve",
    layers.Dense: "convolve",
    layers.GlobalAveragePooling2D: "average",
    layers.GlobalMaxPooling2D: "maximum",
    layers.MaxPooling2D: "maximum",
    layers.ReLU: "scale",
    layers.Rescaling: "scale",
    layers.Softmax: "scale",
}
# The values that the page can run, of each option that it cannot run in general.
OPTIONS: dict[str, list[object]] = {
    "activation": ["linear", "relu", "sigmoid", "softmax", "tanh"],
    "axis": [-1],
    "data_format": ["channels_last"],
    "groups": [1],
    "max_value": [None],
    "negative_slope": [0],
    "quantization_mode": [None],
    "threshold": [0],
}


class Exported(NamedTuple):
    """What :func:`export` wrote. ``accuracy`` is on 1,000 validation digits, fed as on the page."""

    parameters: int
    kilobytes: float
    full_ink: float
    accuracy: float

    def __str__(self) -> str:
        return (
            f"Exported {self.parameters:,} parameters in {self.kilobytes:,.0f} kB. With pixels "
            f"from 0 to {self.full_ink:g}, validation accuracy is {self.accuracy:.1%}."
        )


def export(model: keras.Model, path: Path | str, *, full_ink: float | None = None) -> Exported:
    """Write a model as the script that the sketchpad loads.

    Parameters
    ----------
    model
        A ``Sequential`` from one 28×28 grey image, bright ink on 0, to ten logits or probabilities.
    path
        The file to write. The book reads ``book/_static/playground/model.js``.
    full_ink
        The value of a fully inked pixel in the model's training data. The default is 255 if the
        model starts with a ``Rescaling`` that divides by 100 or more, and otherwise 1. The default
        is tried on validation digits, and refused if the other of the two suits the model better.

    Raises
    ------
    ValueError
        If the page cannot run the model, naming the layer or option. Nothing is written.
    """
    steps = _steps(model)
    digits = datasets.Images(*(part[:1000] for part in datasets.mnist_splits()[1]))
    if full_ink is None:
        full_ink = _usual_ink(model, digits)
    if not 0 < full_ink < np.inf:
        raise InputError(f"full_ink must be a positive number, such as 1 or 255, not {full_ink}.")
    _, accuracy = _score(model, digits, full_ink)
    parameters = model.count_params()
    facts = {"name": model.name, "parameters": parameters, "accuracy": accuracy}
    _write_script(Path(path), "MODEL", facts | {"fullInk": float(full_ink), "layers": steps})
    return Exported(parameters, Path(path).stat().st_size / 1000, full_ink, accuracy)


def publish(
    directory: Path, model_file: Path | None = None, *, full_ink: float | None = None
) -> Exported:
    """Give the sketchpad of the book at ``directory`` a model, and its test digits.

    Parameters
    ----------
    directory
        The folder that holds ``_config.yml`` and ``book``.
    model_file
        A ``.keras`` file. Without one, the playground's own network is trained afresh.
    full_ink
        As for :func:`export`.
    """
    folder = directory / FOLDER
    if not folder.is_dir():
        raise InputError(f"{directory} holds no book: it lacks {FOLDER}. `cnnbook init` makes one.")
    model = trained_network() if model_file is None else saving.load_model(model_file)
    exported = export(model, folder / "model.js", full_ink=full_ink)
    _, test = datasets.mnist()
    examples = [
        [_base64(image) for image in test.images[test.labels == digit][:6]] for digit in range(10)
    ]
    _write_script(folder / "digits.js", "TEST_DIGITS", examples)
    return exported


def trained_network(*, epochs: float = 10, seed: int = 0) -> keras.Model:
    """Train the playground's network on MNIST, leaving out the validation digits."""
    keras.utils.set_random_seed(seed)
    model = models.playground_cnn()
    train, _, _ = datasets.mnist_splits()
    training.train(
        model,
        *train,
        epochs=epochs,
        learning_rate=6e-3,
        augment=random_slant,
        progress=True,
        seed=seed,
    )
    return model


def _steps(model: keras.Model) -> list[Step]:
    if not isinstance(model, keras.Sequential):
        raise InputError(f"The page runs only Sequential models, not a {type(model).__name__}.")
    if not getattr(model, "inputs", None):
        raise InputError("The model's input shape is unknown. Start it with keras.Input.")
    if model.input_shape[1:] not in [(28, 28, 1), (28, 28), (784,)]:
        raise InputError(f"The page draws 28×28×1 images, not {model.input_shape[1:]}.")
    steps: list[Step] = []
    shape, tensor = (28, 28, 1), model.inputs[0]
    for layer in model.layers:
        # A layer that two models share has several inputs, so its shapes are traced afresh.
        before, tensor = tensor.shape[1:], layer.compute_output_spec(tensor)
        _check(layer, before, tensor.shape[1:], shape)
        if type(layer) in SKIPPED:
            continue
        if steps and steps[-1]["activation"] == "softmax":
            raise InputError(f"Layer {steps[-1]['name']!r} has a softmax but is not the last.")
        steps.append(_step(layer, shape, tensor.shape[1:]))
        shape = steps[-1]["shape"]
    if model.output_shape[1:] != (10,) or shape != (1, 1, 10):
        raise InputError(f"The page needs ten outputs, one a digit, not {model.output_shape[1:]}.")
    last = steps[-1]
    if last["activation"] == "sigmoid":
        raise InputError(f"Layer {last['name']!r} ends in a sigmoid. End in logits or a softmax.")
    # The page shows the logits and takes the softmax itself.
    if last["activation"] == "softmax":
        last["activation"] = "linear"
        if last["type"] in ("Activation", "Softmax"):
            steps.pop()
    return steps


def _check(layer: keras.Layer, before: tuple, after: tuple, shape: tuple) -> None:
    """Refuse what the page cannot run. ``shape`` is the layer's input as the page holds it."""
    kind = type(layer)
    named = f"Layer {layer.name!r} ({kind.__name__})"
    # Exact types: a subclass may compute anything.
    if kind not in OPERATIONS and kind not in SKIPPED:
        known = ", ".join(sorted(known.__name__ for known in [*OPERATIONS, *SKIPPED]))
        raise InputError(f"{named} cannot run in the page, which knows {known}.")
    config = layer.get_config() | {"quantization_mode": layer.quantization_mode}
    if config.get("axis") == len(before):
        config["axis"] = -1
    for option, allowed in OPTIONS.items():
        if (value := config.get(option, allowed[0])) not in allowed:
            value = value.get("config", value) if isinstance(value, dict) else value
            choices = " or ".join(map(repr, allowed))
            raise InputError(f"{named} has {option}={value!r}, but the page needs {choices}.")
    if kind is layers.Reshape and after != shape and len(after) > 1:
        raise InputError(f"{named} makes {after}, but may only add the channel axis or flatten.")
    if kind is layers.Dense and len(before) > 1:
        raise InputError(f"{named} needs a Flatten before it, as its input is {before}.")
    if kind is layers.Rescaling and np.size(layer.scale) * np.size(layer.offset) > 1:
        raise InputError(f"{named} must have one number for its scale and one for its offset.")
    if not all(np.isfinite(weights).all() for weights in layer.get_weights()):
        raise InputError(f"{named} has weights that are NaN or infinite.")


def _step(layer: keras.Layer, shape: tuple, after: tuple) -> Step:
    """Describe a layer as a window that slides over maps of ``shape``."""
    operation = OPERATIONS[type(layer)]
    config = layer.get_config()
    if operation == "scale":
        window, output = (1, 1), shape
    else:
        # Dense and global pooling layers have one window, which covers their whole input.
        window = config.get("kernel_size") or config.get("pool_size") or shape[:2]
        output = (1, 1, *after)[-3:]
    stride, dilation = config.get("strides", (1, 1)), config.get("dilation_rate", (1, 1))
    # Where "same" padding is odd, TensorFlow puts the extra row or column at the end.
    padding = [
        max((output[i] - 1) * stride[i] + (window[i] - 1) * dilation[i] + 1 - shape[i], 0) // 2
        for i in range(2)
    ]
    own_activation = {layers.ReLU: "relu", layers.Softmax: "softmax"}.get(type(layer), "linear")
    weights, biases = (_base64(np.asarray(values, "<f4")) for values in _weights(layer))
    return {
        "name": layer.name,
        "type": type(layer).__name__,
        "operation": operation,
        "activation": config.get("activation", own_activation),
        "shape": output,
        "window": window,
        "stride": stride,
        "dilation": dilation,
        "padding": padding,
        "weights": weights,
        "biases": biases,
    }


def _weights(layer: keras.Layer) -> tuple[ArrayLike, ArrayLike]:
    """Find what a layer multiplies by and what it then adds."""
    if isinstance(layer, layers.Conv2D | layers.Dense):
        return layer.kernel, layer.bias if layer.use_bias else 0
    if isinstance(layer, layers.Rescaling):
        return layer.scale, layer.offset
    if isinstance(layer, layers.BatchNormalization):
        gamma = layer.gamma.numpy() if layer.scale else 1
        beta = layer.beta.numpy() if layer.center else 0
        scale = gamma / np.sqrt(layer.moving_variance.numpy() + layer.epsilon)
        return scale, beta - scale * layer.moving_mean.numpy()
    return 1, 0


def _usual_ink(model: keras.Model, digits: datasets.Images) -> float:
    first = next(layer for layer in model.layers if type(layer) not in SKIPPED)
    raw = isinstance(first, layers.Rescaling) and np.abs(first.scale).max() <= 0.01
    usual, other = (255, 1) if raw else (1, 255)
    # Accuracy alone would miss it: a ReLU network keeps most answers at the wrong scale.
    loss, _ = _score(model, digits, usual)
    other_loss, other_accuracy = _score(model, digits, other)
    if other_accuracy > 0.5 and other_loss < loss - 0.1:
        raise InputError(
            f"The model's layers suggest pixels from 0 to {usual}, but it reads digits better "
            f"from 0 to {other} (loss {other_loss:.2f} against {loss:.2f}). State the scale that "
            f"it was trained on: full_ink={other} in Python, or --full-ink {other}."
        )
    return usual


def _score(model: keras.Model, digits: datasets.Images, full_ink: float) -> tuple[float, float]:
    images = digits.images.reshape(-1, *model.input_shape[1:]) * np.float32(full_ink)
    return scoring.evaluate(model, images, digits.labels)


def _base64(array: np.ndarray) -> str:
    return base64.b64encode(array.tobytes()).decode()


def _write_script(path: Path, name: str, value: object) -> None:
    # A script and not JSON, because a page opened from file:// may not fetch.
    text = f"// Written by cnnbook.playground.\nconst {name} = {json.dumps(value)};\n"
    with replacing(path) as draft:
        draft.write_text(text, encoding="ascii", newline="\n")
