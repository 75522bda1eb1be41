"""What a model costs: each layer's output shape, parameters and multiply-adds."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import keras
import tensorflow as tf
from keras import layers

from cnnbook.analysis import tracing
from cnnbook.loop.batches import Nest
from cnnbook.runtime import onednn

Shape = tuple[int, ...]

TRANSPOSED = (layers.Conv1DTranspose, layers.Conv2DTranspose, layers.Conv3DTranspose)
SEPARABLE = (layers.SeparableConv1D, layers.SeparableConv2D)
DEPTHWISE = (layers.DepthwiseConv1D, layers.DepthwiseConv2D)
PLAIN = (layers.Dense, layers.Conv1D, layers.Conv2D, layers.Conv3D)
COUNTED = PLAIN + TRANSPOSED + SEPARABLE + DEPTHWISE
# Their weights can have several axes, but are looked up or applied to one value each.
FREE = (layers.Embedding, layers.PReLU, layers.LayerNormalization, layers.Normalization)


class LayerCost(NamedTuple):
    """One layer's cost for one example.

    A layer that is used more than once has its parameters counted once, its multiply-adds summed
    over all ``calls``, and the ``output_shape`` (without the batch axis) of the first.
    """

    name: str
    kind: str
    output_shape: Shape
    parameters: int
    multiply_adds: int
    calls: int


def layer_costs(
    model: keras.Model, *, input_shape: Shape | list[Shape] | None = None
) -> list[LayerCost]:
    """List the cost of each layer, in the order in which they run.

    A multiply-add is one kernel weight times one input, added to a sum; the zeros of padding count
    as inputs. Attention's scores and weighted sums are counted too. Biases, activations, pooling,
    normalisation, look-ups and other products of two activations count as nothing. A layer of your
    own can state its cost for a batch, in a method ``multiply_adds(input_shape, output_shape)``.

    Parameters
    ----------
    model
        Sequential, functional or subclassed. It is run once, on zeros. A layer inside a nested
        model or another layer is named ``outer/inner``.
    input_shape
        Shape of one example, or a list with one for each input. Needed when the model leaves a
        size open, or has no ``keras.Input``.

    Raises
    ------
    ValueError
        If a size is unknown, or a layer has a kernel whose use cannot be counted.

    Examples
    --------
    >>> from cnnbook import models
    >>> conv = layer_costs(models.basic_cnn())[0]
    >>> conv.name, conv.output_shape, conv.parameters, conv.multiply_adds
    ('conv', (6, 6, 10), 100, 3240)
    """
    example = _zeros(model, input_shape)
    batch_size = len(keras.tree.flatten(example)[0])
    if not model.built:
        model(example, training=False)
    output, calls = _layer_calls(model, example)
    # A layer or model that states its own cost answers for whatever it holds.
    stating = tuple(
        f"{name}/"
        for name, call in calls.items()
        if hasattr(call.operation, "multiply_adds")
        or isinstance(call.operation, layers.MultiHeadAttention)
    )
    calls = {
        name: call
        for name, call in calls.items()
        if not (hasattr(model, "multiply_adds") or name.startswith(stating))
    }
    holders = {name.rpartition("/")[0] for name in calls}
    calls[""] = tracing.Call(model, ((example,), {}), [output])

    costs: dict[keras.Layer, LayerCost] = {}
    owners: dict[int, keras.Layer] = {}
    for name, call in calls.items():
        layer = call.operation
        # Inner layers end first, so each weight goes to the innermost layer that ran with it.
        weights = [
            weight for weight in layer.weights if owners.setdefault(id(weight), layer) is layer
        ]
        if name in holders and not weights:
            continue
        name, shape = name or model.name, tuple(getattr(call.output, "shape", ()))
        parameters = sum(math.prod(weight.shape) for weight in weights)
        cost = costs.get(layer, LayerCost(name, type(layer).__name__, shape[1:], parameters, 0, 0))
        count = cost.multiply_adds + _multiply_adds(name, call, weights) // batch_size
        costs[layer] = cost._replace(multiply_adds=count, calls=cost.calls + 1)
    return list(costs.values())


def multiply_adds(model: keras.Model, *, input_shape: Shape | list[Shape] | None = None) -> int:
    """Count the multiply-adds of a forward pass on one example, as :func:`layer_costs` does.

    Examples
    --------
    >>> from cnnbook import models
    >>> multiply_adds(models.basic_cnn())  # 6·6·9·10 + 90·50 + 50·10
    8240
    """
    return sum(cost.multiply_adds for cost in layer_costs(model, input_shape=input_shape))


def _layer_calls(model: keras.Model, example: Nest) -> tuple[tf.Tensor, dict[str, tracing.Call]]:
    """Run a model, and give its first output and each call of a layer, as it ends.

    The layers of a subclass are in no graph. So each layer's ``call`` is wrapped for the length of
    the run, as a forward hook does in PyTorch.
    """
    calls: dict[str, tracing.Call] = {}
    prefixes = [""]

    def record(layer: keras.Layer, call: Callable, /, *args: Nest, **kwargs: Nest) -> Nest:
        name = tracing.unused_name(prefixes[-1] + layer.name, calls)
        prefixes.append(f"{name}/")
        if hasattr(layer, "data_format") and layer.data_format == "channels_first":
            # Only the shape matters here, and a CPU needs oneDNN to run such a layer.
            outputs = tf.zeros(layer.compute_output_shape(tuple(args[0].shape)))
        elif isinstance(layer, onednn.CONVOLUTIONS):
            outputs = onednn.in_pairs(call, *args, **kwargs)
        else:
            outputs = call(*args, **kwargs)
        calls[name] = tracing.Call(layer, (args, kwargs), tf.nest.flatten(outputs))
        prefixes.pop()
        return outputs

    with ExitStack() as undo:
        # A layer that is compiled with tf.function would otherwise not run its Python code again.
        undo.callback(tf.config.run_functions_eagerly, tf.config.functions_run_eagerly())
        tf.config.run_functions_eagerly(True)
        for layer in set(tracing.named_layers(model).values()):
            undo.callback(setattr, layer, "call", layer.call)
            layer.call = partial(record, layer, layer.call)
        with keras.StatelessScope():
            outputs = model(example, training=False)
    return tf.nest.flatten(outputs)[0], calls


def _multiply_adds(name: str, call: tracing.Call, weights: list[keras.Variable]) -> int:
    layer = call.operation
    while isinstance(layer, layers.TimeDistributed):  # Its steps count as more positions.
        layer = layer.layer
    if hasattr(layer, "multiply_adds"):
        return int(layer.multiply_adds(tuple(call.inputs[0].shape), tuple(call.output.shape)))
    if isinstance(layer, layers.MultiHeadAttention):
        return _attention_multiply_adds(layer, call)
    if not isinstance(layer, COUNTED):
        if isinstance(layer, FREE) or not any(w.ndim > 1 or "kernel" in w.name for w in weights):
            return 0
        raise ValueError(
            f"Cannot count the multiply-adds of {name!r} ({type(layer).__name__}): it has a "
            "kernel, but does not run as a dense or convolutional layer. A layer can state its "
            "own cost in a method multiply_adds(input_shape, output_shape)."
        )
    if 0 in call.output.shape:
        raise ValueError(f"The size of {name!r} depends on the data, so its cost is unknown.")
    # Each weight is used once at each output position, or, if transposed, at each input position.
    positions = list((call.inputs[0] if isinstance(layer, TRANSPOSED) else call.output).shape)
    channels_first = getattr(layer, "data_format", None) == "channels_first"
    del positions[-1 - len(layer.kernel_size) if channels_first else -1]
    separable = isinstance(layer, SEPARABLE)
    kernels = [layer.depthwise_kernel, layer.pointwise_kernel] if separable else [layer.kernel]
    return math.prod(positions) * sum(math.prod(kernel.shape) for kernel in kernels)


def _attention_multiply_adds(layer: layers.MultiHeadAttention, call: tracing.Call) -> int:
    """Count the four dense layers, and a score and a weighted value for each pair of tokens."""
    args, kwargs = call.arguments
    value = args[1] if len(args) > 1 else kwargs["value"]
    if len(value.shape) != 3:
        raise ValueError(f"Cannot count {layer.name!r}: its inputs must be lists of tokens.")
    batch_size, queries, _ = call.output.shape
    per_query = sum(math.prod(d.kernel.shape) for d in (layer.query_dense, layer.output_dense))
    per_key = sum(math.prod(d.kernel.shape) for d in (layer.key_dense, layer.value_dense))
    per_pair = layer.num_heads * (layer.key_dim + layer.value_dim)
    keys = value.shape[1]
    return batch_size * (queries * per_query + keys * per_key + queries * keys * per_pair)


def _zeros(model: keras.Model, input_shape: Shape | list[Shape] | None) -> Nest:
    shapes = [input_shape] if isinstance(input_shape, tuple) else input_shape
    inputs = getattr(model, "inputs", None) or [keras.Input(shape) for shape in shapes or []]
    shapes = shapes or [tensor.shape[1:] for tensor in inputs]
    if not shapes or len(shapes) != len(inputs) or any(None in shape for shape in shapes):
        raise ValueError(
            f"The cost of {model.name!r} depends on the size of each input, but the known sizes "
            f"are {shapes}. Pass input_shape, without the batch axis."
        )
    zeros = [
        tf.zeros((tensor.shape[0] or 1, *shape), tensor.dtype)
        for tensor, shape in zip(inputs, shapes, strict=True)
    ]
    if isinstance(model, keras.Function):
        return keras.tree.pack_sequence_as(model.input, zeros)
    return zeros[0] if len(zeros) == 1 else zeros
