"""What can be done before any training: good first weights, and a choice of hard examples.

The products are TensorFlow's: starting NumPy's threads as well can take longer than the sums.
"""

import numpy as np
import tensorflow as tf
from numpy.lib.stride_tricks import sliding_window_view

from cnnbook.loop.checks import check_counts


def whitening_kernel(
    images: np.ndarray, *, size: int, filters: int, power: float = 0.3
) -> np.ndarray:
    """Make first-layer filters from the strongest patterns in the images' own patches.

    The patterns are the patches' principal components. Weak ones are scaled up towards the
    strong ones, and each comes with its negative, so that a ReLU after them loses nothing.

    Parameters
    ----------
    images
        A few hundred, scaled as the layer will see them, shaped (count, height, width, channels).
    size
        Height and width of the kernel.
    filters
        An even number, at most twice the number of values in a patch.
    power
        At 0.5 all the patterns respond equally strongly. Less suits images whose faintest patterns
        are mostly noise.

    Returns
    -------
    numpy.ndarray
        A ``Conv2D`` kernel, shaped (size, size, channels, filters).
    """
    check_counts(size=size)
    shape = (size, size, images.shape[-1])
    if filters % 2 or not 0 < filters <= 2 * np.prod(shape):
        raise ValueError(f"filters must be even and at most {2 * np.prod(shape)}, not {filters}.")
    windows = sliding_window_view(images, shape, axis=(1, 2, 3))[:, ::2, ::2]
    patches = windows.reshape(-1, np.prod(shape)).astype("float32")
    strengths, patterns, _ = tf.linalg.svd(_inner(patches, patches) / len(patches))
    kept = (patterns.numpy() / (strengths.numpy() + 1e-6) ** power)[:, : filters // 2]
    return np.hstack([kept, -kept]).reshape(*shape, filters)


def with_identity(kernel: np.ndarray) -> np.ndarray:
    """Make the first filters of a ``Conv2D`` kernel each copy one input channel, unchanged.

    The other filters keep their patterns, at a lower strength.

    Examples
    --------
    >>> with_identity(np.ones((3, 3, 1, 2)))[:, :, 0, 0].tolist()
    [[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 0.0]]
    """
    height, width, *channels = kernel.shape
    copied = np.arange(min(channels))
    kernel = 0.7 * kernel
    kernel[..., copied] = 0
    kernel[height // 2, width // 2, copied, copied] = 1
    return kernel


def hardest(features: np.ndarray, labels: np.ndarray, *, share: float) -> np.ndarray:
    """Find the examples of each class that a linear classifier gets wrong, or only just right.

    Parameters
    ----------
    features
        One example a row, such as pixels from 0 to 1. The cost grows as the square of their number.
    labels
        Integers from 0, shaped (examples,).
    share
        How much of each class to keep.

    Returns
    -------
    numpy.ndarray
        Row numbers: class after class, and the hardest first within each.
    """
    if not 0 < share <= 1:
        raise ValueError(f"share must be above 0 and at most 1, not {share}.")
    rows = tf.cast(tf.reshape(features, (len(labels), -1)), tf.float32)
    rows = tf.pad(rows, [(0, 0), (0, 1)], constant_values=1)  # a column for the bias
    targets = np.eye(labels.max() + 1, dtype="float32")[labels]
    ridge = np.eye(rows.shape[1], dtype="float32")
    weights = tf.linalg.solve(_inner(rows, rows) + ridge, _inner(rows, targets))
    scores = tf.matmul(weights, rows, transpose_a=True, transpose_b=True).numpy()
    right = scores[labels, np.arange(len(labels))]
    margins = right - np.where(targets.T, -np.inf, scores).max(axis=0)
    classes = [np.flatnonzero(labels == label) for label in range(len(scores))]
    return np.concatenate([c[margins[c].argsort()[: round(share * len(c))]] for c in classes])


def _inner(left: np.ndarray | tf.Tensor, right: np.ndarray | tf.Tensor) -> tf.Tensor:
    return tf.matmul(left, right, transpose_a=True)
