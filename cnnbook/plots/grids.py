"""Small arrays drawn as grids of numbers, and rows of pictures."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from cnnbook.plots.style import INK, ORANGE, SIGNED


def number_grid(
    values: np.ndarray,
    *,
    title: str = "",
    fontsize: float = 8,
    signed: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw a 2-D array as shaded cells, each with its value.

    Shades run from blue to red if ``signed`` or if a value is negative, else from white to black.
    """
    ax = ax or plt.gca()
    values = np.asarray(values)
    largest = np.abs(values).max() or 1
    signed = signed or values.min() < 0
    ax.imshow(values, cmap=SIGNED if signed else INK, vmin=-largest * signed, vmax=largest)
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if abs(value) > 0.55 * largest else "black"
        text = f"{round(float(value), 2) + 0:g}".replace("-", "−")
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=fontsize)
    ax.set(title=title, xticks=[], yticks=[])
    ax.set_xticks(np.arange(values.shape[1]) - 0.5, minor=True)
    ax.set_yticks(np.arange(values.shape[0]) - 0.5, minor=True)
    ax.tick_params(which="minor", length=0)
    ax.grid(which="minor", color="0.8", linewidth=0.5)
    ax.spines[:].set(visible=True, color="0.6")
    return ax


def outline(
    row: float, column: float, size: int = 1, *, colour: str = ORANGE, ax: Axes | None = None
) -> Axes:
    """Frame the square of ``size`` cells a side whose top left cell is at ``row``, ``column``."""
    ax = ax or plt.gca()
    square = Rectangle((column - 0.5, row - 0.5), size, size, fill=False, color=colour, lw=2.5)
    square.set(clip_on=False, zorder=5)
    ax.add_patch(square)
    return ax


def gallery(
    images: np.ndarray | Sequence[np.ndarray],
    captions: Sequence[object] | np.ndarray | None = None,
    *,
    title: str = "",
    columns: int = 8,
    signed: bool = False,
) -> Figure:
    """Draw pictures in rows, on one shared scale.

    Parameters
    ----------
    images
        Each is shaped (height, width), (height, width, 1) or (height, width, 3).
    captions
        One a picture, written above it.
    title
        For the whole figure.
    columns
        Pictures a row.
    signed
        Draw negative values blue and positive values red, in place of ink on white.
    """
    columns = min(columns, len(images))
    rows = -(-len(images) // columns)
    side = min(7.2 / columns, 1.5)
    lines = 0 if captions is None else max(str(caption).count("\n") + 1 for caption in captions)
    size = (side * columns, rows * (side + 0.18 * lines) + (0.35 if title else 0))
    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False)
    largest = max(float(np.abs(image).max()) for image in images)
    lowest = -largest if signed else min(float(np.min(image)) for image in images)
    for index, (ax, image) in enumerate(zip(axes.flat, images, strict=False)):
        ax.imshow(image, cmap=SIGNED if signed else INK, vmin=lowest, vmax=largest)
        frame(ax)
        if captions is not None:
            ax.set_title(str(captions[index]), fontsize=9, parse_math=False)
    for ax in axes.flat[len(images) :]:
        ax.set_axis_off()
    if title:
        figure.suptitle(title)
    return figure


def frame(ax: Axes) -> None:
    """Give a picture a faint border in place of axes."""
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color="0.8")
