"""How a training run went, and what the trained model confuses."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter


def curves(history: Mapping[str, Sequence[float]], *, title: str = "") -> Figure:
    """Draw loss and accuracy side by side, for training and for validation if there is any.

    A history with no accuracy, as from a regression, gets its first metric instead, if it has one.

    Parameters
    ----------
    history
        From :func:`cnnbook.training.train`, or the ``history`` of what ``model.fit`` returns.
    title
        For the whole figure.
    """
    metrics = [name for name in history if name not in ("step", "loss", "learning_rate")]
    metrics = [name for name in metrics if not name.startswith("val_")]
    names = ["loss", "accuracy"] if "accuracy" in history else ["loss", *metrics[:1]]
    figure, (axes,) = plt.subplots(1, len(names), figsize=(3.6 * len(names), 3), squeeze=False)
    times = history.get("step", range(1, len(history["loss"]) + 1))
    marker = "o" if len(times) <= 12 else ""
    for ax, name in zip(axes, names, strict=True):
        ax.plot(times, history[name], marker=marker, markersize=4, label="training")
        if f"val_{name}" in history:
            values = history[f"val_{name}"]
            ax.plot(times, values, "--", marker=marker, markersize=4, label="validation")
        ax.set(xlabel="step" if "step" in history else "epoch", ylabel=name)
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    if "accuracy" in history:
        axes[-1].yaxis.set_major_formatter(PercentFormatter(1))
    axes[-1].legend()
    if title:
        figure.suptitle(title)
    return figure


def confusion(counts: np.ndarray, *, title: str = "", ax: Axes | None = None) -> Axes:
    """Draw a confusion matrix, with true classes as rows, shaded so that the mistakes stand out."""
    ax = ax or plt.subplots(figsize=(4.6, 4.4))[1]
    mistakes = np.where(np.eye(len(counts), dtype=bool), np.nan, counts)
    shades = plt.get_cmap("Oranges").with_extremes(bad="#cfe3f1", under="white")
    ax.imshow(mistakes, cmap=shades, vmin=0.001, vmax=1.7 * max(np.nanmax(mistakes), 1))
    for (row, column), count in np.ndenumerate(counts):
        if count:
            ax.text(column, row, str(count), ha="center", va="center", fontsize=9)
    classes = range(len(counts))
    ax.set(title=title, xlabel="predicted", ylabel="true", xticks=classes, yticks=classes)
    ax.spines[:].set(visible=True, color="0.6")
    return ax


def runs(
    curves: Mapping[str, Sequence[Sequence[float]]],
    *,
    times: Sequence[float] | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Draw a learning curve for every run, with one colour and one marker per kind of run.

    Parameters
    ----------
    curves
        By name, shaped (runs, times): shares from 0 to 1, such as accuracies or error rates.
    times
        Where each was measured. The default is the epochs 1, 2, 3 and so on.
    """
    ax = ax or plt.subplots(figsize=(6, 3.3))[1]
    for number, (name, group) in enumerate(curves.items()):
        values = np.transpose(group)
        places = range(1, len(values) + 1) if times is None else times
        style: dict = {"color": f"C{number}", "marker": "os^Dv"[number % 5], "markersize": 3.5}
        lines = ax.plot(places, values, linewidth=1.2, markevery=len(values) // 13 + 1, **style)
        lines[0].set_label(name)
    ax.set_title(title)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    ax.grid(axis="y", color="0.92")
    ax.legend()
    return ax


def against_cost(
    results: Mapping[str, Mapping[int, Sequence[float]]], *, title: str = "", ax: Axes | None = None
) -> Axes:
    """Draw scores against arithmetic: a mark per run, and a line through each kind's means.

    Parameters
    ----------
    results
        By name, and then by number of multiply-adds: shares from 0 to 1, one per run.
    """
    ax = ax or plt.subplots(figsize=(6, 3.4))[1]
    for number, (name, by_cost) in enumerate(results.items()):
        millions, scores = np.array(list(by_cost)) / 1e6, np.array(list(by_cost.values()))
        style: dict = {"color": f"C{number}", "marker": "os^DvP"[number % 6]}
        ax.plot(millions, scores, linestyle="", markersize=3, alpha=0.6, **style)
        ax.plot(millions, scores.mean(axis=1), label=name, **style)
    ax.set(title=title, xscale="log", xlabel="millions of multiply-adds (logarithmic scale)")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    ax.grid(color="0.92")
    ax.legend()
    return ax
