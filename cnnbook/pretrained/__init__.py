"""Published weights, the book's only download: a table of them, and the one loader.

Keras is not imported, so that asking whether the weights are at hand is quick.
"""

from __future__ import annotations

import re
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from cnnbook.errors import InputError
from cnnbook.pretrained.checkpoints import CHECKPOINTS, Checkpoint

if TYPE_CHECKING:
    import keras

__all__ = ["CHECKPOINTS", "Checkpoint", "checkpoint", "download", "load_weights", "read_weights"]

PYTORCH_NAMES = {
    "kernel": "weight",
    "gamma": "weight",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}


def checkpoint(name: str = "mobilenet_v2") -> Checkpoint:
    """Find a row of the table, by its repository or as the first for an architecture.

    Examples
    --------
    >>> checkpoint("mobilenet_v2").licence
    'Apache-2.0'
    """
    for row in CHECKPOINTS:
        if name in (row.architecture, row.repository):
            return row
    names = ", ".join(row.repository for row in CHECKPOINTS)
    raise InputError(f"No weights are published for {name!r}. Choose from: {names}")


def download(name: str = "mobilenet_v2") -> Path:
    """Return a :func:`checkpoint`'s file in Hugging Face's cache, fetching it the first time.

    A download is announced on stderr, with its size and a progress bar.

    Raises
    ------
    ConnectionError
        If it is not in the cache and cannot be fetched.
    """
    import huggingface_hub as hub

    row = checkpoint(name)
    place, revision = (row.repository, row.file), row.revision
    with warnings.catch_warnings():
        # In a notebook, the hub's first use asks for widgets that its progress bar can do without.
        warnings.filterwarnings("ignore", "IProgress not found")
        cached = hub.try_to_load_from_cache(*place, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # Without a connection this fails at once, where the download would keep retrying.
        hub.get_hf_file_metadata(hub.hf_hub_url(*place, revision=revision), token=False)
        size = f" ({row.megabytes} MB)" if row.megabytes else ""
        print(f"Downloading the weights of {row.repository}{size}, once.", file=sys.stderr)
        return Path(hub.hf_hub_download(*place, revision=revision, token=False))
    except Exception as error:  # The hub's HTTP library, and so its errors, differ by version.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ConnectionError(
            f"The pretrained weights ({row.file} of {row.repository} on Hugging Face) are not on "
            f"this machine and could not be downloaded: {cause}"
        ) from error


def read_weights(path: Path | str | None = None) -> dict[str, np.ndarray]:
    """Read a safetensors file's arrays by name. The default is MobileNetV2's :func:`download`."""
    path = download() if path is None else Path(path)
    if not path.is_file():
        raise FileNotFoundError(f"There is no file of weights at {path}")
    try:
        return load_file(path)
    except (SafetensorError, TypeError) as error:
        raise InputError(
            f"{path} is not a copy of a published safetensors file: {error}"
        ) from error


def architecture_of(path: Path | str) -> str:
    """Tell which architecture a file of weights is for, by the name of its first layer."""
    names = read_weights(path).keys()
    for row in CHECKPOINTS:
        if f"{row.names['stem']}.weight" in names:
            return row.architecture
    repositories = ", ".join(row.repository for row in CHECKPOINTS)
    raise InputError(f"{path} does not fit any network. It must be a copy from: {repositories}")


def load_weights(model: keras.Model, path: Path | str | None = None) -> keras.Model:
    """Put published weights into a model, as a builder's ``weights=`` does.

    Parameters
    ----------
    model
        From a builder that has a row in the table, such as :func:`cnnbook.models.mobilenet_v2`.
        A classifier with another number of classes than the published one keeps its own weights.
    path
        A row's repository, or a local copy of its file. The default, which ``"imagenet"`` also
        names, is the model's first row.

    Returns
    -------
    keras.Model
        The same model. If the file does not fit it, no weight has changed.
    """
    named = [row for row in CHECKPOINTS if row.repository == path]
    own = [row for row in CHECKPOINTS if row.architecture == model.name]
    row = (named or own or CHECKPOINTS)[0]
    if named or path in (None, "imagenet"):
        path = download(row.repository)
    arrays = read_weights(path)
    try:
        pairs = _match(model, row, arrays)
    except InputError as error:
        raise InputError(
            f"{path} does not fit {model.name} as {row.file} of {row.repository} fits "
            f"{row.architecture}: {error}"
        ) from error
    for weight, values in pairs:
        weight.assign(values)
    return model


def _match(
    model: keras.Model, row: Checkpoint, arrays: dict[str, np.ndarray]
) -> list[tuple[keras.Variable, np.ndarray]]:
    """Pair each weight with its array, and make sure that no part of the network is left over."""
    pairs = {}
    for layer in model.layers:
        found = (re.fullmatch(ours, layer.name) for ours in row.names)
        module = next((match.expand(row.names[match.re.pattern]) for match in found if match), None)
        if module is None or (module == row.classifier and layer.output.shape[-1] != row.classes):
            continue
        for weight in layer.weights:
            part = PYTORCH_NAMES.get(weight.name, weight.name)
            name = module if module in arrays else f"{module}.{part}"
            if name not in arrays:
                raise InputError(f"it has no {name}")
            pairs[name] = weight, _in_keras_order(name, arrays[name], tuple(weight.shape))
    for name in sorted(arrays.keys() - pairs.keys()):
        if not (name.startswith(f"{row.classifier}.") or name.endswith("num_batches_tracked")):
            raise InputError(f"no layer takes its {name}")
    return list(pairs.values())


def _in_keras_order(name: str, array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    # PyTorch's kernels are (outputs, inputs, *window), and Keras's are (*window, inputs, outputs).
    moved = np.moveaxis(array, (0, 1), (-1, -2)) if array.ndim > 1 else array
    # Axes of length 1 differ for depthwise kernels, and between a dense layer and a 1×1 kernel.
    if moved.squeeze().shape != tuple(length for length in shape if length > 1):
        raise InputError(f"its {name} is shaped {array.shape}, for a weight shaped {shape}")
    return moved.reshape(shape)
