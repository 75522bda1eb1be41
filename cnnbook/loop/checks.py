"""Refusals of options and labels that would otherwise do nothing, or nonsense, without a word."""

import math
from numbers import Integral

import numpy as np


def check_positive(**options: float) -> None:
    """Raise a ValueError that names any option that is not a finite number above 0."""
    for name, value in options.items():
        if not 0 < value < math.inf:
            raise ValueError(f"{name} must be positive and finite, not {value}.")


def check_counts(**options: int | None) -> None:
    """Raise a ValueError that names any option that is given and is not a whole number above 0."""
    for name, value in options.items():
        if value is not None and not (isinstance(value, Integral) and int(value) > 0):
            raise ValueError(f"{name} must be a positive whole number, not {value!r}.")


def check_classes(labels: np.ndarray, shape: tuple) -> None:
    """Raise a ValueError unless there is a class number for each row or pixel of such outputs."""
    advice = "For one-hot labels, pass labels.argmax(axis=-1). For other targets, choose a loss."
    if not one_per_position(labels, shape):
        raise ValueError(
            f"{shape[0]} inputs with outputs shaped {shape[1:]} need one class number for each "
            f"example or pixel, not {getattr(labels, 'shape', 'several arrays')}. {advice}"
        )
    if labels.dtype.kind not in "iub" and (labels.dtype.kind != "f" or (labels % 1).any()):
        raise ValueError(f"Labels must be integers, not {labels.dtype}. {advice}")
    if (classes := shape[-1]) < 2:
        raise ValueError(
            "The model needs one output per class, so two for a yes-or-no question. "
            "For a single output, choose another loss."
        )
    # A CPU would raise on these in mid-run, and a GPU would give a wrong loss.
    if labels.min() < 0 or labels.max() >= classes:
        place = np.unravel_index(np.argmax((labels < 0) | (labels >= classes)), labels.shape)
        raise ValueError(
            f"Example {place[0]} has label {labels[place]}, but the model has {classes} "
            f"outputs, so labels must run from 0 to {classes - 1}."
        )


def one_per_position(labels: np.ndarray, shape: tuple) -> bool:
    """Tell whether labels are shaped as outputs less their last axis. A mask may keep it, as 1."""
    if not isinstance(labels, np.ndarray) or len(shape) < 2:
        return False
    is_mask_with_channel = labels.ndim == len(shape) > 2 and labels.shape[-1] == 1
    sizes = labels.shape[:-1] if is_mask_with_channel else labels.shape
    pairs = zip(shape, sizes, strict=False)
    return len(sizes) == len(shape) - 1 and all(wanted in (None, size) for wanted, size in pairs)
