"""Maps of the pixels behind a class's score, and a check that they depend on the weights.

The score is the class's logit. A final softmax or sigmoid is looked through, because a
confident probability hardly moves and so has no gradient to show.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import keras
import numpy as np
import tensorflow as tf

from cnnbook import scoring
from cnnbook.analysis import tracing

Classes = int | Sequence[int] | np.ndarray | None


def saliency(model: keras.Model, images: np.ndarray, *, classes: Classes = None) -> np.ndarray:
    """Compute how fast the score changes with each pixel (Simonyan and others, 2014).

    Parameters
    ----------
    model
        Any classifier with one image input. With several outputs, the first is explained.
    images
        Shaped (count, height, width, channels), and scaled as they were in training.
    classes
        The class to explain: one for all images, or one each. The default is the predicted class.
        A model with a single output has two classes, 0 for no and 1 for yes.

    Returns
    -------
    numpy.ndarray
        The size of the gradient, in the channel where it is largest, shaped (count, height, width).
    """
    maps = []
    for batch, chosen in _batches(model, images, classes):
        with tf.GradientTape() as tape:
            tape.watch(batch)
            scores = _scores(_logits(*tracing.trace(model, batch)), chosen)
        maps.append(np.abs(tracing.gradient_of(tape, scores, batch, "the image")).max(axis=-1))
    return np.concatenate(maps)


def grad_cam(
    model: keras.Model, images: np.ndarray, *, classes: Classes = None, layer: str | None = None
) -> np.ndarray:
    """Add up a layer's maps, each weighted by its mean gradient (Selvaraju and others, 2017).

    Parameters
    ----------
    model, images, classes
        As for :func:`saliency`, but the model must be Sequential or functional.
    layer
        Named as for :func:`feature_maps`. The default is the last one that still has rows and
        columns and that every path to the first output passes through.

    Returns
    -------
    numpy.ndarray
        The positive part of the sum, stretched to (count, height, width). It is not rescaled, so
        classes can be compared, and it is all 0 where nothing speaks for the class.

    Examples
    --------
    >>> from cnnbook import models
    >>> grad_cam(models.basic_cnn(), np.ones((2, 8, 8, 1)), classes=3).shape
    (2, 8, 8)
    """
    heat = []
    for batch, chosen in _batches(model, images, classes):
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            outputs, calls = tracing.trace(model, batch, tape=tape)
            name = _last_maps(model, outputs, calls) if layer is None else layer
            maps = tracing.find_call(model, calls, name).output
            if not tracing.is_maps(maps):
                raise ValueError(f"{name!r} has no positions to tell apart. {_choices(calls)}")
            scores = _scores(_logits(outputs, calls), chosen)
        gradient = tf.cast(tracing.gradient_of(tape, scores, maps, repr(name)), "float32")
        weights = tf.reduce_mean(gradient, axis=[1, 2], keepdims=True)
        coarse = tf.reduce_sum(weights * tf.cast(maps, "float32"), axis=-1, keepdims=True)
        heat.append(tf.image.resize(tf.nn.relu(coarse), batch.shape[1:3])[..., 0])
    return np.concatenate(heat)


def occlusion(
    model: keras.Model,
    images: np.ndarray,
    *,
    classes: Classes = None,
    size: int | None = None,
    stride: int | None = None,
    fill: float = 0.0,
) -> np.ndarray:
    """Slide a blank square over each image and note the fall in score (Zeiler and Fergus, 2014).

    Parameters
    ----------
    model, images, classes
        As for :func:`saliency`.
    size
        Side of the square. The default is a seventh of the image's shorter side.
    stride
        Pixels between its positions. The default is half its side.
    fill
        The pixel value that stands for "nothing here", such as the background or mid-grey.

    Returns
    -------
    numpy.ndarray
        The mean fall over the squares that cover each pixel, shaped (count, height, width).
        It is negative where hiding the pixel raises the score.
    """
    height, width = tracing.checked_images(model, images).shape[1:3]
    size = max(min(height, width) // 7, 1) if size is None else size
    stride = max(size // 2, 1) if stride is None else stride
    if not 1 <= stride <= size <= min(height, width):
        raise ValueError(
            f"Expected 1 <= stride <= size <= {min(height, width)}, so that the squares fit and "
            f"cover every pixel, but stride is {stride} and size is {size}."
        )
    # One row a position of the square, marking the pixels that it covers along that axis.
    down, across = (_covered(length, size, stride) for length in (height, width))
    squares = np.array(list(np.ndindex(len(down), len(across))))
    heat = []
    for batch, chosen in _batches(model, images, classes):
        logits = _logits(*tracing.trace(model, batch))
        chosen = np.argmax(logits, axis=-1) if chosen is None else chosen
        for image, target, score in zip(batch, chosen, _scores(logits, chosen), strict=True):
            falls = []
            for part in tracing.batches(len(squares), (height, width)):
                rows, columns = squares[part].T
                hidden = down[rows, :, None, None] & across[columns, None, :, None]
                run = tracing.trace(model, tf.where(hidden, np.float32(fill), image))
                falls.append(score - _logits(*run)[:, target])
            total = down.T @ np.concatenate(falls).reshape(len(down), -1) @ across
            heat.append(total / np.outer(down.sum(axis=0), across.sum(axis=0)))
    return np.array(heat, "float32")


@contextmanager
def randomised(
    model: keras.Model, layers: Sequence[str] | None = None, *, seed: int = 0
) -> Iterator[None]:
    """Shuffle a model's weights for the length of a ``with`` block, then put them back.

    Shuffling each array wipes out what was learnt and keeps its scale. A map that looks the same
    inside the block says nothing about the model (Adebayo and others, 2018).

    Parameters
    ----------
    model
        Any built model.
    layers
        Names of the layers or nested models to shuffle. The default is all of them.
    seed
        Decides the shuffle. A layer gets the same one whichever others are listed with it.

    Examples
    --------
    >>> from cnnbook import models
    >>> model, images = models.basic_cnn(), np.ones((1, 8, 8, 1))
    >>> with randomised(model, ["output"]):
    ...     shuffled = saliency(model, images)
    >>> np.allclose(shuffled, saliency(model, images))
    False
    """
    named = tracing.named_layers(model)
    names = [layers] if isinstance(layers, str) else layers
    owners = [model] if names is None else [named[tracing.full_name(n, named)] for n in names]
    if bare := [owner.name for owner in owners if not owner.weights]:
        raise ValueError(f"{bare[0]!r} has no weights to shuffle.")
    chosen = {id(weight) for owner in owners for weight in owner.weights}
    saved = [(n, w, w.numpy()) for n, w in enumerate(model.weights) if id(w) in chosen]
    try:
        for number, weight, values in saved:
            shuffled = np.random.default_rng([seed, number]).permutation(values.ravel())
            weight.assign(shuffled.reshape(values.shape))
        yield
    finally:
        for _, weight, values in saved:
            weight.assign(values)


def _batches(
    model: keras.Model, images: np.ndarray, classes: Classes
) -> Iterator[tuple[tf.Tensor, np.ndarray | None]]:
    images = tracing.checked_images(model, images)
    if classes is not None:
        classes = np.asarray(classes)
        if classes.dtype.kind not in "iu" or classes.shape not in [(), (len(images),)]:
            raise ValueError(
                f"classes must be one integer, or one for each of the {len(images)} images, "
                f"not {classes.dtype} shaped {classes.shape}."
            )
        classes = np.broadcast_to(classes, len(images)).astype("int64")
    for rows in tracing.batches(len(images), images.shape[1:]):
        yield tf.constant(images[rows]), None if classes is None else classes[rows]


def _logits(outputs: tf.Tensor, calls: dict[str, tracing.Call]) -> tf.Tensor:
    if any(length > 1 for length in outputs.shape[1:-1]):
        raise ValueError(
            f"The model gives {outputs.shape[1:]} for an image, not one score a class. "
            "Add a head, such as global pooling and a dense layer."
        )
    logits = _before_squashing(tf.reshape(outputs, (len(outputs), -1)), calls)
    return tf.concat([-logits, logits], axis=1) if logits.shape[1] == 1 else logits


def _before_squashing(outputs: tf.Tensor, calls: dict[str, tracing.Call]) -> tf.Tensor:
    """Find the last values in a run whose softmax or sigmoid is the outputs, if there are any."""
    after, size = tf.cast(outputs, "float32"), outputs.shape.num_elements()
    for call in reversed(calls.values()):
        if not tf.is_tensor(call.output) or call.output.shape.num_elements() != size:
            continue
        # Keras's softmax and sigmoid leave their input on their output, even inside a subclass.
        inner = getattr(call.output, "_keras_logits", call.output)
        for source in (inner, call.before_activation()):
            before = tf.reshape(tf.cast(source, "float32"), after.shape)
            rounding = 1e-2 if min(source.dtype.size, outputs.dtype.size) < 4 else 1e-5
            squashed = tf.nn.softmax(before), tf.nn.sigmoid(before)
            matches = any(np.allclose(each, after, rounding, rounding / 100) for each in squashed)
            if matches and not np.array_equal(before, after):
                return before
    return scoring.logits(outputs)


def _scores(logits: tf.Tensor, classes: np.ndarray | None) -> tf.Tensor:
    classes = np.argmax(logits, axis=-1) if classes is None else classes
    if len(wrong := classes[(classes < 0) | (classes >= logits.shape[1])]):
        raise ValueError(f"The model's classes are 0 to {logits.shape[1] - 1}, not {wrong[0]}.")
    return tf.gather(logits, classes, batch_dims=1)


def _last_maps(model: keras.Model, outputs: tf.Tensor, calls: dict[str, tracing.Call]) -> str:
    if not tracing.has_graph(model):
        raise tracing.hidden_layers_error(model.name)
    # Walk back from the first output, past side heads and single branches, to where all paths meet.
    needed = {id(outputs)}
    for name, call in reversed(calls.items()):
        if id(call.output) in needed and call.is_step:
            needed.remove(id(call.output))
            if tracing.is_maps(call.output) and not needed:
                return name
            # A block that makes maps and gives none is keeping the last ones to itself.
            if _convolves_inside(call.operation) and not tracing.is_maps(call.output):
                raise tracing.hidden_layers_error(name)
            needed.update(map(id, call.inputs))
    raise ValueError(
        f"No one layer's feature maps carry everything to the output. {_choices(calls)}"
    )


def _convolves_inside(operation: keras.Operation) -> bool:
    if not isinstance(operation, keras.Layer):
        return False
    return any(hasattr(layer, "kernel_size") for layer in tracing.named_layers(operation).values())


def _choices(calls: dict[str, tracing.Call]) -> str:
    names = ", ".join(name for name, call in calls.items() if tracing.is_maps(call.output))
    return f"Choose a layer from: {names}." if names else "Use saliency or occlusion."


def _covered(length: int, size: int, stride: int) -> np.ndarray:
    starts = np.unique([*range(0, length - size, stride), length - size])[:, None]
    return (starts <= np.arange(length)) & (np.arange(length) < starts + size)
