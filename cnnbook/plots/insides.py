"""A network's filters and feature maps, and heat maps laid over its inputs."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cnnbook.plots.grids import frame, gallery
from cnnbook.plots.style import INK, SIGNED


def filters(kernel: np.ndarray, *, title: str = "", columns: int = 8) -> Figure:
    """Draw a convolution's filters, numbered, on one shared scale.

    Parameters
    ----------
    kernel
        A layer's ``kernel``, shaped (height, width, channels, filters). One channel is drawn from
        blue (negative) to red (positive), and three as colours around mid-grey.
    title
        For the whole figure.
    columns
        Filters a row.
    """
    kernel = np.asarray(kernel, "float32")
    if kernel.ndim != 4 or kernel.shape[2] not in (1, 3):
        raise ValueError(
            f"Expected a kernel shaped (height, width, 1 or 3, filters), not {kernel.shape}. "
            "For a deeper layer, draw one input channel: kernel[:, :, :1]."
        )
    pictures = np.moveaxis(kernel, -1, 0)
    if coloured := kernel.shape[2] == 3:
        pictures = 0.5 + 0.5 * pictures / (np.abs(pictures).max() or 1)
    numbers = range(len(pictures))
    return gallery(pictures, numbers, title=title, columns=columns, signed=not coloured)


def feature_maps(maps: Mapping[str, np.ndarray], *, title: str = "", columns: int = 8) -> Figure:
    """Draw one image's feature maps, with a row for each layer and one scale a row.

    Parameters
    ----------
    maps
        From each layer's name to its maps, shaped (rows, columns, filters).
    title
        For the whole figure.
    columns
        How many of each layer's maps to draw, starting from the first.
    """
    if wrong := [np.shape(stack) for stack in maps.values() if np.ndim(stack) != 3]:
        raise ValueError(f"Expected one image's maps, (rows, columns, filters), not {wrong[0]}.")
    figure, axes = _table(list(maps), range(columns), 1, title)
    for row, stack in zip(axes, maps.values(), strict=True):
        shown = np.moveaxis(stack, -1, 0)[:columns]
        largest, signed = np.abs(shown).max() or 1, shown.min() < 0
        for ax, values in zip(row, shown, strict=False):
            ax.imshow(values, cmap=SIGNED if signed else INK, vmin=-largest * signed, vmax=largest)
        for ax in row[len(shown) :]:
            ax.set_axis_off()
    return figure


def heatmap(
    image: np.ndarray, heat: np.ndarray, *, title: str = "", ax: Axes | None = None
) -> Axes:
    """Lay a map over a faint copy of its image: red where positive, blue where negative.

    Parameters
    ----------
    image
        Shaped (height, width), or with 1 or 3 channels, on any scale.
    heat
        Shaped (height, width). Its largest size gets the strongest colour, and 0 gets none.
    title
        Written above it.
    ax
        The default is the current axes.
    """
    image, heat = np.atleast_3d(image).astype("float32"), np.asarray(heat, "float64")
    if image.ndim != 3 or heat.shape != image.shape[:2]:
        raise ValueError(f"A map shaped {heat.shape} does not fit an image shaped {image.shape}.")
    ax = ax or plt.gca()
    # A photograph must not be drawn as ink, which would turn it into a negative.
    ax.imshow(image.mean(axis=-1), cmap="gray" if image.shape[-1] == 3 else INK, alpha=0.45)
    heat = heat / (np.abs(heat).max() or 1)
    ax.imshow(heat, cmap=SIGNED, vmin=-1.2, vmax=1.2, alpha=0.85 * np.abs(heat) ** 0.6)
    ax.set_title(title or ax.get_title(), fontsize=9, parse_math=False)
    frame(ax)
    return ax


def heatmaps(
    images: np.ndarray | Sequence[np.ndarray],
    maps: Mapping[str, np.ndarray | Sequence[np.ndarray]],
    captions: Sequence[object] | np.ndarray | None = None,
    *,
    title: str = "",
) -> Figure:
    """Draw a table of :func:`heatmap` pictures, each on its own scale.

    Parameters
    ----------
    images
        One a column.
    maps
        From each row's label to its maps, one an image.
    captions
        One a column.
    title
        For the whole figure.
    """
    if wrong := [name for name, row in maps.items() if len(row) != len(images)]:
        raise ValueError(f"{wrong[0]!r} has {len(maps[wrong[0]])} maps for {len(images)} images.")
    captions = [""] * len(images) if captions is None else captions
    figure, axes = _table(list(maps), captions, images[0].shape[0] / images[0].shape[1], title)
    for row, heats in zip(axes, maps.values(), strict=True):
        for ax, image, heat in zip(row, images, heats, strict=True):
            heatmap(image, heat, ax=ax)
    return figure


def _table(
    labels: Sequence[str], captions: Sequence[object] | np.ndarray, aspect: float, title: str
) -> tuple[Figure, np.ndarray]:
    side = min(6.8 / len(captions), 1.7)
    size = (side * len(captions) + 0.4, side * aspect * len(labels) + 0.35 + (0.35 if title else 0))
    figure, axes = plt.subplots(len(labels), len(captions), figsize=size, squeeze=False)
    for ax in axes.flat:
        frame(ax)
    for ax, label in zip(axes[:, 0], labels, strict=True):
        ax.set_ylabel(label, fontsize=9, parse_math=False)
    for ax, caption in zip(axes[0], captions, strict=True):
        ax.set_title(str(caption), fontsize=9, parse_math=False)
    if title:
        figure.suptitle(title, parse_math=False)
    return figure, axes
