"""The one walker: run a model, and keep what went into and came out of each of its layers.

The usual recipe, ``keras.Model(model.input, layer.output)``, fails on a layer of a nested model.
So this goes through the model's graph one layer at a time, and through each nested graph in turn.
"""

import difflib
from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from cnnbook.loop.batches import Nest
from cnnbook.runtime import onednn

# Batches are cut by pixels, since a run holds every layer's output: 334 digits, or 5 photographs.
PIXELS_PER_BATCH = 2**18


class Call(NamedTuple):
    """One use of a layer or op. ``arguments`` are those by position and those by name."""

    operation: keras.Operation
    arguments: tuple[tuple[Nest, ...], dict[str, Nest]]
    outputs: list[tf.Tensor]

    @property
    def inputs(self) -> list[tf.Tensor]:
        return [x for x in tf.nest.flatten(self.arguments) if tf.is_tensor(x) or _is_symbolic(x)]

    @property
    def output(self) -> tf.Tensor:
        return self.outputs[0]

    @property
    def is_step(self) -> bool:
        """Tell whether this is one of the smallest parts of the model's graph."""
        return not has_graph(self.operation)

    def before_activation(self) -> tf.Tensor:
        """Give the output as it was before the activation, if this is one of Keras's layers."""
        layer = self.operation
        if isinstance(layer, keras.layers.ReLU | keras.layers.Softmax):
            return self.inputs[0]
        if not (_is_standard(layer) and "activation" in vars(layer)):
            return self.output
        args, kwargs = self.arguments
        activation = layer.activation
        layer.activation = keras.activations.linear
        try:
            return _run(layer, *args, **kwargs)
        finally:
            layer.activation = activation


def trace(
    model: keras.Model, inputs: Nest, *, tape: tf.GradientTape | None = None
) -> tuple[tf.Tensor, dict[str, Call]]:
    """Run a model for inference, and return its first output and its calls by name, as they end.

    A layer in a nested model is named ``backbone/conv``, and a layer's second use ``conv:2``. A
    subclass has no graph, so it is one call. Symbolic inputs give shapes alone. ``tape`` watches
    every call.
    """
    calls: dict[str, Call] = {}
    is_symbolic = _is_symbolic(tf.nest.flatten(inputs)[0])

    def walk(graph: keras.Model, tensors: Nest, prefix: str) -> list[tf.Tensor]:
        # A Function hands the inputs on as they are. The model might cast them to integers, which
        # have no gradient. Keras has no public way to go through a graph node by node.
        function = keras.Function(graph.inputs, graph.outputs)
        return function._run_through_graph(
            tf.nest.flatten(tensors), lambda operation: partial(record, operation, prefix)
        )

    def record(operation: keras.Operation, prefix: str, /, *args: Nest, **kwargs: Nest) -> Nest:
        name = unused_name(prefix + operation.name, calls)
        if isinstance(operation, keras.Layer) and not is_symbolic:
            kwargs["training"] = False
        if has_graph(operation):
            outputs = walk(operation, args[0], f"{name}/")
        else:
            outputs = _run(operation, *args, **kwargs)
        call = calls[name] = Call(operation, (args, kwargs), tf.nest.flatten(outputs))
        if tape is not None and call.is_step and call.output.dtype.is_floating:
            tape.watch(call.output)
        return outputs

    # The scope discards any update that a layer makes to its own state, even in inference.
    with keras.StatelessScope():
        outputs = walk(model, inputs, "") if has_graph(model) else record(model, "", inputs)
    return tf.nest.flatten(outputs)[0], calls


def has_graph(operation: keras.Operation) -> bool:
    """Tell whether this is a Sequential or functional model that knows its inputs."""
    is_model = isinstance(operation, keras.Model)
    return is_model and _is_standard(operation) and hasattr(operation, "outputs")


def is_maps(tensor: tf.Tensor) -> bool:
    """Tell whether a tensor is a batch of feature maps with more than one position."""
    return len(tensor.shape) == 4 and tensor.shape[1] * tensor.shape[2] > 1


def named_layers(model: keras.Layer, prefix: str = "") -> dict[str, keras.Layer]:
    """Collect the layers at every depth, whether or not they are part of a graph."""
    found = {}
    for layer in model.layers if isinstance(model, keras.Model) else model._layers:
        found[prefix + layer.name] = layer
        found |= named_layers(layer, f"{prefix}{layer.name}/")
    return found


def full_name(name: str, names: Collection[str]) -> str:
    """Find the one full name that ends in ``name``, or raise an error that lists the choices."""
    if not isinstance(name, str):
        raise TypeError(f"Give a layer's name, such as layer.name, not a {type(name).__name__}.")
    matches = _matches(name, names)
    if len(matches) > 1:
        raise ValueError(f"Several layers are named {name!r}. Choose from: {', '.join(matches)}.")
    if not matches:
        near = difflib.get_close_matches(name, [full.rpartition("/")[2] for full in names], 1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise ValueError(f"No layer is named {name!r}.{hint} Choose from: {', '.join(names)}.")
    return matches[0]


def find_call(model: keras.Model, calls: dict[str, Call], layer: str) -> Call:
    """Find a layer among the calls in a model's graph, or say why it is not there."""
    if not has_graph(model):
        raise hidden_layers_error(model.name)
    if isinstance(layer, str) and not _matches(layer, calls):
        for name, call in calls.items():
            if isinstance(call.operation, keras.Layer) and call.is_step:
                inner = named_layers(call.operation, f"{name}/")
                if _matches(layer, inner):
                    raise hidden_layers_error(name)
    return calls[full_name(layer, calls)]


def hidden_layers_error(owner: str) -> ValueError:
    """Explain that a subclass has no graph to look into, and how to give it one."""
    return ValueError(
        f"{owner!r} is subclassed: it runs its layers in Python code, so Keras has no graph of "
        "them to look into. Run that code on a symbolic input, which shares the weights: "
        "inputs = keras.Input(shape); graph = keras.Model(inputs, subclassed.call(inputs)). "
        "saliency and occlusion need no graph, and work as it is."
    )


def checked_images(model: keras.Model, images: np.ndarray) -> np.ndarray:
    """Return images as float32, or say why this model cannot be examined on them."""
    if not model.built:
        raise ValueError(
            f"{model.name!r} has no weights yet. Start it with a keras.Input, or call it once."
        )
    images = np.asarray(images, "float32")
    if images.ndim != 4 or images.size == 0:
        raise ValueError(
            f"Expected images shaped (count, height, width, channels), not {images.shape}. "
            "image[None] makes a batch of one, and images[..., None] adds a channel axis."
        )
    for name, layer in named_layers(model).items():
        if getattr(layer, "data_format", None) == "channels_first":
            raise ValueError(f"{name!r} is channels-first. Build the model channels-last.")
    if has_graph(model):
        shape = _input_shape(model)
        if any(want not in (None, got) for want, got in zip(shape, images.shape[1:], strict=True)):
            raise ValueError(f"The model takes images shaped {shape}, not {images.shape[1:]}.")
    if not np.isfinite(images).all():
        raise ValueError("The images hold NaN or infinite values.")
    return images


def blank_image(model: keras.Model, input_shape: tuple[int, int, int] | None) -> np.ndarray:
    """Make a batch of one image of zeros, of the model's own size unless another is given."""
    if not has_graph(model) and model.built:
        raise hidden_layers_error(model.name)
    shape = input_shape or (_input_shape(model) if model.built else (1, 1, 1))
    if None in shape:
        raise ValueError(f"The model takes any size, {shape}. Pass input_shape to choose one.")
    return checked_images(model, np.zeros((1, *shape)))


def batches(count: int, image_shape: tuple[int, ...]) -> Iterator[slice]:
    """Cut ``count`` images into runs that fit in memory."""
    size = max(PIXELS_PER_BATCH // (image_shape[0] * image_shape[1]), 1)
    return (slice(start, start + size) for start in range(0, count, size))


def gradient_of(
    tape: tf.GradientTape, target: tf.Tensor, source: tf.Tensor, what: str
) -> tf.Tensor:
    """Differentiate the sum of ``target``, or say that nothing flows back to ``what``."""
    if (gradient := tape.gradient(target, source)) is None:
        raise ValueError(
            f"No gradient reaches {what}: it feeds only another output, or a step on the way, "
            "such as rounding or stop_gradient, has no gradient. occlusion needs no gradients."
        )
    return gradient


def _run(operation: keras.Operation, /, *args: Nest, **kwargs: Nest) -> Nest:
    if any(map(_is_symbolic, tf.nest.flatten((args, kwargs)))):
        # A symbolic call would leave a new node on the layer.
        return operation.compute_output_spec(*args, **kwargs)
    if isinstance(operation, onednn.CONVOLUTIONS):
        return onednn.in_pairs(operation, *args, **kwargs)
    outputs = operation(*args, **kwargs)
    if args and outputs is args[0] and tf.is_tensor(outputs) and len(outputs.shape) == 4:
        # Dropout hands its input back. Gradients must tell it from a branch that skips it.
        return tf.identity(outputs)
    return outputs


def unused_name(name: str, taken: Collection[str]) -> str:
    """Name a layer's second use ``name:2``, and so on."""
    unused, uses = name, 1
    while unused in taken:
        uses += 1
        unused = f"{name}:{uses}"
    return unused


def _is_standard(operation: keras.Operation) -> bool:
    # A subclass that brings its own call() may do more than its graph or its options say.
    return type(operation).call.__module__.startswith("keras.")


def _is_symbolic(value: object) -> bool:
    return isinstance(value, keras.KerasTensor)


def _input_shape(graph: keras.Model) -> tuple[int, ...]:
    shapes = [tuple(tensor.shape[1:]) for tensor in graph.inputs]
    if [len(shape) for shape in shapes] != [3]:
        raise ValueError(
            f"The model must have one input, of (height, width, channels), but it takes {shapes}. "
            "Wrap it in a model that takes the image alone and supplies or reshapes the rest."
        )
    return shapes[0]


def _matches(name: str, names: Collection[str]) -> list[str]:
    return [name] if name in names else [full for full in names if full.endswith(f"/{name}")]
