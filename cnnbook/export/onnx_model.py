"""Write an ``.onnx`` file, with its notes in its metadata."""

from pathlib import Path

import numpy as np
import onnx
import tensorflow as tf
import tf2onnx
from onnx import helper, numpy_helper
from tf2onnx.graph import Graph, Node

from cnnbook import runtime
from cnnbook.export.exported import Exported
from cnnbook.export.source import Source
from cnnbook.tasks import exported_models

OPSET = 17
# Smaller arrays save little by rounding, and the first and last layers suffer most from it.
LEAST_ROUNDED = 20_000


def _erfc(graph: Graph, node: Node, name: str, arguments: list) -> None:
    """TensorFlow writes GELU with 1 − erf(x), an op that tf2onnx does not know."""
    one = graph.make_const(f"{name}/one", np.array(1, "float32"))
    erf = graph.make_node("Erf", node.input)
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])


def write(source: Source, path: Path) -> Exported:
    path.write_bytes(content := convert(source).SerializeToString())
    return Exported(path, source.check(exported_models.onnx_runner(content)))


def convert(source: Source) -> onnx.ModelProto:
    function = tf.function(source.call, autograph=False)
    with runtime.muted_stderr():
        handlers: dict = {"Erfc": (_erfc, [])}
        model, _ = tf2onnx.convert.from_function(
            function, source.inputs, opset=OPSET, custom_op_handlers=handlers
        )
    helper.set_model_props(model, source.notes())
    return model


def round_weights(model: onnx.ModelProto) -> None:
    """Store large weights in 8 bits, with a scale per output channel. Arithmetic stays float32."""
    graph = model.graph
    # A convolution's outputs are along its kernel's first axis, and a matrix's along its last.
    axes = {node.input[1]: 0 for node in graph.node if node.op_type == "Conv"}
    for tensor in list(graph.initializer):
        weights, name = numpy_helper.to_array(tensor), tensor.name
        if weights.dtype != "float32" or weights.size < LEAST_ROUNDED:
            continue
        others = tuple(np.delete(range(weights.ndim), axes.get(name, -1)))
        steps = np.maximum(abs(weights).max(others, keepdims=True), 1e-30) / np.float32(127)
        rounded = np.rint(weights / steps).astype("int8")
        tensor.CopyFrom(numpy_helper.from_array(rounded, f"{name}/rounded"))
        graph.initializer.append(numpy_helper.from_array(steps, f"{name}/steps"))
        # The runtime folds these two into a constant as it loads the model.
        graph.node.insert(0, helper.make_node("Mul", [f"{name}/whole", f"{name}/steps"], [name]))
        cast = helper.make_node("Cast", [tensor.name], [f"{name}/whole"], to=onnx.TensorProto.FLOAT)
        graph.node.insert(0, cast)
