"""ConvNeXt-Tiny's frozen features, computed by LiteRT with 8-bit products and without TensorFlow.

On a CPU this is quicker than a TensorFlow graph, and it can run while TensorFlow is still being
imported. The graph is written straight from the published arrays, because converting the Keras
model would take longer than running it on hundreds of pictures. The features differ from those of
``models.backbone("convnext_tiny")`` by a few percent of their length.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from cnnbook import pretrained, runtime

WEIGHTS = 27_820_128
# The table of options that each op needs, where it needs one.
_OPTIONS = {
    "ADD": "AddOptions",
    "SUB": "SubOptions",
    "MUL": "MulOptions",
    "MEAN": "ReducerOptions",
    "GELU": "GeluOptions",
    "CONV_2D": "Conv2DOptions",
    "DEPTHWISE_CONV_2D": "DepthwiseConv2DOptions",
    "FULLY_CONNECTED": "FullyConnectedOptions",
}


def flatbuffer(arrays: dict[str, np.ndarray], shape: tuple[int, ...]) -> bytes | None:
    """Write the network from a batch of pixels, 0 to 255, to features. None is for another net."""
    if sum(array.size for name, array in arrays.items() if "head.fc" not in name) != WEIGHTS:
        return None
    graph, row = _Graph(arrays), pretrained.checkpoint("convnext_tiny")
    mean, deviation = np.array([row.mean, row.deviation], "float32")
    pixels = graph.tensor(shape)
    x = graph.op("MUL", graph.op("SUB", pixels, 255 * mean), 1 / (255 * deviation))
    x = graph.norm(graph.patches(x, "stem.0"), "stem.1")
    for stage, blocks in enumerate([3, 3, 9, 3]):
        if stage:
            down = f"stages.{stage}.downsample"
            x = graph.patches(graph.norm(x, f"{down}.0"), f"{down}.1")
        for block in (f"stages.{stage}.blocks.{number}" for number in range(blocks)):
            y = graph.norm(graph.depthwise(x, f"{block}.conv_dw"), f"{block}.norm")
            y = graph.op("GELU", graph.dense(y, f"{block}.mlp.fc1"))
            x = graph.op("ADD", x, graph.dense(y, f"{block}.mlp.fc2", arrays[f"{block}.gamma"]))
    return graph.packed(pixels, graph.norm(graph.mean(x, [1, 2]), "head.norm"))


def interpreter(model: bytes) -> Callable[[np.ndarray], np.ndarray]:
    """Make a function that runs a :func:`flatbuffer` on one core. Each thread needs its own."""
    with runtime.muted_stderr():
        runner = Interpreter(model_content=model, num_threads=1)
        runner.allocate_tensors()
    pixels, features = runner.get_input_details()[0], runner.get_output_details()[0]

    def run(batch: np.ndarray) -> np.ndarray:
        runner.set_tensor(pixels["index"], batch.astype("float32"))
        runner.invoke()
        return runner.get_tensor(features["index"]).reshape(len(batch), -1)

    return run


class _Graph:
    """A LiteRT graph in the making. A tensor is known by its number."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = {name: array.astype("float32", copy=False) for name, array in arrays.items()}
        self.tensors: list[schema.TensorT] = []
        self.operators: list[schema.OperatorT] = []
        self.codes: list[int] = []
        self.buffers = [schema.BufferT()]

    def patches(self, x: int, name: str) -> int:
        kernel, bias = self._weights(name)
        (batch, side, _, _), size = self.tensors[x].shape, kernel.shape[-1]
        shape = [batch, side // size, side // size, len(bias)]
        options = {"padding": schema.Padding.VALID, "strideH": size, "strideW": size}
        return self.op("CONV_2D", x, kernel.transpose(0, 2, 3, 1), bias, shape=shape, **options)

    def depthwise(self, x: int, name: str) -> int:
        # LiteRT has quick code for up to 25 taps, so the 49 are split into four dilated kernels.
        kernel, bias = self._weights(name)
        kernel = kernel.transpose(1, 2, 3, 0)
        options: dict = {"strideH": 1, "strideW": 1, "depthMultiplier": 1}
        options |= {"dilationHFactor": 2, "dilationWFactor": 2, "padding": schema.Padding.SAME}
        parts = [
            self.op("DEPTHWISE_CONV_2D", x, kernel[:, row::2, column::2], bias / 4, **options)
            for row, column in product((0, 1), repeat=2)
        ]
        return reduce(lambda total, part: self.op("ADD", total, part), parts)

    def dense(self, x: int, name: str, factors: np.ndarray | float = 1) -> int:
        """Apply a dense layer times ``factors``. LiteRT rounds its input to 8 bits as it runs."""
        kernel, bias = self._weights(name)
        steps = np.maximum(abs(kernel).max(axis=1), 1e-12) / 127
        signs = np.where(factors < 0, np.float32(-1), np.float32(1))
        rounded = self.constant(np.rint(kernel * (signs / steps)[:, None]).astype("int8"))
        self.tensors[rounded].quantization = schema.QuantizationParametersT(
            scale=np.maximum(steps * abs(factors), 1e-20), zeroPoint=np.zeros(len(bias), "int64")
        )
        shape = [*self.tensors[x].shape[:-1], len(bias)]
        options = {"keepNumDims": True, "asymmetricQuantizeInputs": True}
        return self.op("FULLY_CONNECTED", x, rounded, bias * factors, shape=shape, **options)

    def norm(self, x: int, name: str) -> int:
        gamma, beta = self._weights(name)
        centred = self.op("SUB", x, self.mean(x, [3]))
        variance = self.mean(self.op("SQUARE", centred), [3])
        scale = self.op("RSQRT", self.op("ADD", variance, np.array([1e-6], "float32")))
        return self.op("ADD", self.op("MUL", self.op("MUL", centred, scale), gamma), beta)

    def mean(self, x: int, axes: list[int]) -> int:
        shape = [1 if axis in axes else size for axis, size in enumerate(self.tensors[x].shape)]
        return self.op("MEAN", x, np.array(axes, "int32"), shape=shape, keepDims=True)

    def op(
        self,
        name: str,
        x: int,
        *others: int | np.ndarray,
        shape: Sequence[int] | None = None,
        **options: object,
    ) -> int:
        """Add an op on tensors and arrays. Without a ``shape``, its output has that of ``x``."""
        inputs = [x, *(each if isinstance(each, int) else self.constant(each) for each in others)]
        output = self.tensor(shape or self.tensors[x].shape)
        if (code := getattr(schema.BuiltinOperator, name)) not in self.codes:
            self.codes.append(code)
        operator = schema.OperatorT(self.codes.index(code), inputs, [output])
        if table := _OPTIONS.get(name):
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
            operator.builtinOptions = getattr(schema, f"{table}T")(**options)
        self.operators.append(operator)
        return output

    def tensor(self, shape: Sequence[int], **fields: object) -> int:
        self.tensors.append(schema.TensorT(list(shape), name=str(len(self.tensors)), **fields))
        return len(self.tensors) - 1

    def constant(self, array: np.ndarray) -> int:
        self.buffers.append(schema.BufferT(array.ravel().view("uint8")))
        kind = getattr(schema.TensorType, array.dtype.name.upper())
        return self.tensor(array.shape, type=kind, buffer=len(self.buffers) - 1)

    def packed(self, first: int, last: int) -> bytes:
        codes = [schema.OperatorCodeT(min(code, 127), builtinCode=code) for code in self.codes]
        graph = schema.SubGraphT(self.tensors, [first], [last], self.operators)
        model = schema.ModelT(3, codes, [graph], buffers=self.buffers)
        builder = flatbuffers.Builder(40_000_000)
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _weights(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.arrays[f"{name}.weight"], self.arrays[f"{name}.bias"]
