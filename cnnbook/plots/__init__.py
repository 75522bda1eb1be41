"""Pictures of data, models and results. These functions draw and compute nothing."""

from cnnbook.plots.blocks import block_diagrams, network_rows
from cnnbook.plots.graph import model_graph
from cnnbook.plots.grids import gallery, number_grid, outline
from cnnbook.plots.insides import feature_maps, filters, heatmap, heatmaps
from cnnbook.plots.lenet import connection_table, error_ladder, layer_diagram, map_stacks
from cnnbook.plots.scores import against_cost, confusion, curves, runs
from cnnbook.plots.shapes import shape_chain

__all__ = [
    "against_cost",
    "block_diagrams",
    "confusion",
    "connection_table",
    "curves",
    "error_ladder",
    "feature_maps",
    "filters",
    "gallery",
    "heatmap",
    "heatmaps",
    "layer_diagram",
    "map_stacks",
    "model_graph",
    "network_rows",
    "number_grid",
    "outline",
    "runs",
    "shape_chain",
]
