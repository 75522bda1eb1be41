"""A model as a diagram. Graphviz places the boxes and arrows, and matplotlib draws them."""

from __future__ import annotations

import textwrap
from contextlib import suppress
from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
import pygraphviz
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from cnnbook.plots.style import BLUE, GREEN, GREY, ORANGE

# Keras is imported late, so that the other plots work without TensorFlow.
if TYPE_CHECKING:
    import keras

    from cnnbook.analysis.tracing import Call

# Lengths are in points, as Graphviz gives them.
INCH = 72
FONT_SIZE = 8.5
LINE_HEIGHT = 11

# A line of text, and its font weight.
Line = tuple[str, str]


def model_graph(
    model: keras.Model, *, input_shape: tuple[int | None, ...] | None = None, title: str = ""
) -> Figure:
    """Draw a model from top to bottom, with each layer's name, kind and output shape.

    Layers with weights are blue, layers that join paths orange, and inputs green. Shapes leave out
    the batch axis, and show an open size as "?". A nested model is one box, and a shared layer has
    a box for each use. The figure is as large as its text needs.

    Parameters
    ----------
    model
        Sequential, functional or subclassed. A subclassed model whose ``call`` goes beyond layers
        and ``keras.ops`` has no graph to follow, and is one box.
    input_shape
        Shape of one example, for a model that has no ``keras.Input``.
    title
        For the whole figure.
    """
    nodes = _nodes(model, input_shape)
    makers = {id(tensor): index for index, node in enumerate(nodes) for tensor in node.outputs}
    arrows = [(makers[id(x)], i) for i, n in enumerate(nodes) for x in n.inputs if id(x) in makers]
    # Boxes that stand side by side have to be narrow for the figure to fit a phone.
    narrow = not {(index - 1, index) for index in range(1, len(nodes))} <= set(arrows)
    labels = [_label(node, narrow=narrow) for node in nodes]
    graph = _lay_out(arrows, labels)

    _, _, width, height = map(float, graph.graph_attr["bb"].split(","))
    margin = max(8, (_text_width((title, "normal"), 11) - width) / 2 + 8)
    top = height + (30 if title else 8)
    size = ((width + 2 * margin) / INCH, (top + 8) / INCH)
    figure = plt.figure(figsize=size, layout="none")
    ax = figure.add_axes((0, 0, 1, 1), xlim=(-margin, width + margin), ylim=(-8, top))
    ax.set_axis_off()
    for edge in graph.edges():
        _draw_arrow(edge.attr["pos"], ax)
    for index, (node, label) in enumerate(zip(nodes, labels, strict=True)):
        _draw_box(graph.get_node(index).attr, label, _colour(node), ax)
    if title:
        ax.text(width / 2, height + 12, title, ha="center", size=11, parse_math=False)
    return figure


def _nodes(model: keras.Model, input_shape: tuple[int | None, ...] | None) -> list[Call]:
    """List a call for each input, and then the calls that the model itself makes, in order."""
    import keras

    from cnnbook.analysis.tracing import Call, trace

    if getattr(model, "inputs", None):
        inputs, outputs = model.inputs, model.outputs
    elif input_shape is None:
        raise ValueError(f"{model.name!r} has no keras.Input, so pass input_shape.")
    else:
        inputs = keras.Input(input_shape, name="input")
        outputs = model(inputs)
        # TensorFlow's own ops, and Python's tests of a value, refuse symbolic tensors.
        with suppress(ValueError, TypeError, NotImplementedError):
            outputs = model.call(inputs)
    graph = keras.Model(inputs, outputs)
    _, calls = trace(graph, graph.inputs)
    starts = [Call(tensor, ((), {}), [tensor]) for tensor in graph.inputs]
    return starts + [call for name, call in calls.items() if "/" not in name]


def _label(node: Call, *, narrow: bool) -> list[Line]:
    layer = node.operation
    kind = type(layer).__name__ if node.inputs else "Input"
    window = getattr(layer, "kernel_size", None) or getattr(layer, "pool_size", None)
    if isinstance(window, tuple):
        kind += " " + "×".join(map(str, window))
    shapes = [
        "×".join("?" if size is None else str(size) for size in tensor.shape[1:]) or "scalar"
        for tensor in node.outputs
    ]
    details = [kind, *shapes] if narrow else [f"{kind} → {', '.join(shapes)}"]
    name = textwrap.wrap(layer.name, 18 if narrow else 36)
    return [(line, "bold") for line in name] + [(line, "normal") for line in details]


def _colour(node: Call) -> str:
    if not node.inputs:
        return GREEN
    if getattr(node.operation, "weights", None):
        return BLUE
    return ORANGE if len(node.inputs) > 1 else GREY


def _text_width(line: Line, size: float = FONT_SIZE) -> float:
    font = FontProperties(size=size, weight=line[1])
    return text_to_path.get_text_width_height_descent(line[0], font, ismath=False)[0]


def _lay_out(arrows: list[tuple[int, int]], labels: list[list[Line]]) -> pygraphviz.AGraph:
    # Graphviz gets only numbers and sizes, so it needs no fonts and never parses a layer's name.
    graph = pygraphviz.AGraph(directed=True, strict=False)
    graph.graph_attr.update(nodesep=0.1, ranksep=0.22, ordering="in")
    graph.node_attr.update(shape="box", fixedsize=True, label="")
    graph.edge_attr.update(arrowsize=0.55)
    for index, label in enumerate(labels):
        width, height = max(map(_text_width, label)) + 10, len(label) * LINE_HEIGHT + 6
        graph.add_node(index, width=width / INCH, height=height / INCH)
    graph.add_edges_from(arrows)
    graph.layout("dot")
    return graph


def _draw_box(place: dict[str, str], label: list[Line], colour: str, ax: Axes) -> None:
    x, y = map(float, place["pos"].split(","))
    width, height = float(place["width"]) * INCH, float(place["height"]) * INCH
    box = FancyBboxPatch(
        (x - width / 2, y - height / 2), width, height, "round,pad=0,rounding_size=4"
    )
    box.set(facecolor=to_rgba(colour, 0.14), edgecolor=colour)
    ax.add_patch(box)
    for row, (text, weight) in enumerate(label):
        baseline = y + ((len(label) - 1) / 2 - row) * LINE_HEIGHT - 3
        ax.text(x, baseline, text, ha="center", size=FONT_SIZE, weight=weight, parse_math=False)


def _draw_arrow(spline: str, ax: Axes) -> None:
    # Graphviz writes "e,x,y" for the arrow's tip, then the control points of cubic Béziers.
    points = np.array([point.split(",")[-2:] for point in spline.split()], float)
    tip, curve = points[0], points[1:]
    path = Path(curve, [Path.MOVETO] + [Path.CURVE4] * (len(curve) - 1))
    ax.add_patch(PathPatch(path, fill=False, edgecolor=GREY))
    across = 0.3 * (tip - curve[-1])[::-1] * (1, -1)
    ax.add_patch(Polygon([tip, curve[-1] + across, curve[-1] - across], color=GREY, linewidth=0))
