"""Diagrams of a network's repeated block, and of a whole network as rows of blocks."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cnnbook.plots.style import ORANGE, SKY


def block_diagrams(blocks: Mapping[str, Sequence[str]], *, title: str = "") -> Figure:
    """Draw blocks of layers side by side, each from its input at the top to its output below.

    Parameters
    ----------
    blocks
        Maps a heading to the labels of an input, some layers and an output. A label that starts
        with ``*`` is highlighted. ``"+"`` is an addition, which a skip connection reaches from the
        previous addition or from the input. Any text after the ``+`` is a layer on that connection.
    title
        For the whole figure.
    """
    rows = max(map(len, blocks.values()))
    size = (min(7.2, 3.3 * len(blocks)), 0.44 * rows + 0.6)
    figure, axes = plt.subplots(1, len(blocks), figsize=size, squeeze=False)
    for ax, (heading, labels) in zip(axes[0], blocks.items(), strict=True):
        _draw_block(ax, labels)
        ax.set_title(heading, x=0.37)
        ax.set(xlim=(-1.1, 1.9), ylim=(rows - 0.6, -0.4))
        ax.set_axis_off()
    figure.suptitle(title)
    return figure


def network_rows(parts: Sequence[tuple[str, Sequence[str], str]], *, title: str = "") -> Axes:
    """Draw a network as rows of boxes, to be read like lines of text.

    Parameters
    ----------
    parts
        For each row, its name, the labels of its boxes and the shape of its output. A label that
        starts with ``*`` is highlighted, and one that starts with ``max`` is grey.
    title
        For the whole figure.
    """
    columns = max(len(labels) for _, labels, _ in parts)
    _, ax = plt.subplots(figsize=(min(7.2, 2.3 + 1.05 * columns), 0.5 + 0.65 * len(parts)))
    arrow = {"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0, "color": "0.3"}
    left, right = -1.4, columns + 0.65
    for row, (name, labels, shape) in enumerate(parts):
        ax.text(left, row, name, va="center", weight="bold")
        ax.text(right, row, shape, va="center", ha="right")
        for x, label in enumerate(labels):
            colour = ORANGE if label[0] == "*" else "0.8" if label.startswith("max") else SKY
            ax.bar(x, 0.56, 0.82, row - 0.28, color=colour, alpha=0.5, ec="0.2")
            ax.text(x, row, label.removeprefix("*"), ha="center", va="center", size=9)
            if x:
                ax.annotate("", (x - 0.41, row), (x - 0.59, row), arrowprops=arrow)
        if row < len(parts) - 1:
            last = len(labels) - 1
            ax.plot([last, last, 0], [row + 0.28, row + 0.46, row + 0.46], "0.3", lw=1)
            ax.annotate("", (0, row + 0.72), (0, row + 0.46), arrowprops=arrow)
    ax.text(right, -0.45, "output", ha="right", weight="bold")
    ax.set(title=title, xlim=(left, right), ylim=(len(parts) - 0.6, -0.7))
    ax.set_axis_off()
    return ax


def _draw_block(ax: Axes, labels: Sequence[str]) -> None:
    def write(x: float, y: float, text: str, shape: str, colour: str) -> None:
        box = {"boxstyle": shape, "fc": colour, "ec": "0.3"} if shape else None
        ax.text(x, y, text, ha="center", va="center", size=9.5, bbox=box)

    def arrow(start: tuple[float, float], end: tuple[float, float]) -> None:
        style = {"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0, "color": "0.3", "lw": 1.3}
        ax.annotate("", end, start, arrowprops=style, zorder=1)

    fork = 0.36
    for row, label in enumerate(labels):
        if row:
            arrow((0, row - 0.76), (0, row - 0.26))
        if label.startswith("+"):
            ax.plot([0, 1.35, 1.35], [fork, fork, row], color="0.3", lw=1.3)
            arrow((1.35, row), (0.14, row))
            write(0, row, "+", "circle,pad=0.15", "white")
            if label != "+":
                write(1.35, (fork + row) / 2, label[1:], "round", ORANGE)
            fork = row + 0.4
        else:
            shape = "round" if 0 < row < len(labels) - 1 else ""
            write(0, row, label.removeprefix("*"), shape, ORANGE if label[0] == "*" else SKY)
