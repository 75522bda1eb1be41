"""Random distortions of training images, and of the masks and boxes that go with them."""

import math

import tensorflow as tf

from cnnbook.loop.batches import Nest


def random_affine(
    images: tf.Tensor,
    targets: Nest = None,
    *,
    degrees: float = 10,
    zoom: float = 0.1,
    pixels: float = 2,
) -> Nest:
    """Turn, stretch and move each image at random, filling the gaps with zeros.

    Keras has a layer for each of the three. Doing them at once resamples, and so blurs, only once.

    Parameters
    ----------
    images
        Shaped (batch, height, width, channels). The result is float32, on the same scale.
    targets
        An array, or a list or dict of them. If they are given, the result is (images, targets).

        - Under the key ``"boxes"``: (left, top, right, bottom) in pixels, shaped (batch, ..., 4).
          Each becomes the upright box around its moved corners, cut to the image. A box with no
          area, as padding has, becomes all zeros.
        - Masks, shaped (batch, height, width) with or without channels, take the nearest pixel's
          value, so that classes are never mixed. Their gaps are 0.
        - Arrays with one or two axes, such as class numbers, stay as they are.
    degrees, zoom, pixels
        The largest turn, the largest change of width or height as a share, and the largest move.
    """
    if not (abs(zoom) < 1 and math.isfinite(degrees + pixels)):
        raise ValueError(
            f"zoom must be below 1, and degrees and pixels finite, not {zoom}, {degrees}, {pixels}."
        )
    height, width = tf.unstack(_size(images), 2)
    limits = [[math.radians(degrees)], [zoom], [zoom], [pixels], [pixels]]
    draws = tf.random.uniform((5, tf.shape(images)[0]), -1, 1) * limits
    angle, wider, taller, right, down = tf.unstack(draws, 5)
    a, b = tf.cos(angle) / (1 + wider), -tf.sin(angle) / (1 + wider)
    d, e = tf.sin(angle) / (1 + taller), tf.cos(angle) / (1 + taller)
    middle_x, middle_y = (width - 1) / 2, (height - 1) / 2
    c = middle_x - a * middle_x - b * middle_y - right
    f = middle_y - d * middle_x - e * middle_y - down
    return _distort(images, targets, tf.stack([a, b, c, d, e, f], axis=1))


def random_slant(images: tf.Tensor, targets: Nest = None) -> Nest:
    """Turn, stretch, move and also slant each image, as drawing with a mouse does.

    The amounts are normally distributed, so a few images are distorted much more than most.
    ``targets`` are as for :func:`random_affine`.
    """
    count = tf.shape(images)[0]
    matrix = tf.eye(2) + tf.random.normal((count, 2, 2), stddev=0.12)
    centre = _size(images)[::-1, None] / 2
    shift = centre - matrix @ centre + tf.random.normal((count, 2, 1))
    return _distort(images, targets, tf.reshape(tf.concat([matrix, shift], axis=2), (count, 6)))


def _distort(images: tf.Tensor, targets: Nest, rows: tf.Tensor) -> Nest:
    def move(target: Nest, key: str | None = None) -> Nest:
        if isinstance(target, dict):
            return {name: move(part, name) for name, part in target.items()}
        if isinstance(target, list | tuple):
            return type(target)(move(part, key) for part in target)
        target = tf.convert_to_tensor(target)
        if key == "boxes":
            return _move_boxes(tf.cast(target, tf.float32), rows, _size(images))
        if len(target.shape) < 3:
            return target
        if not target.shape[1:3].is_compatible_with(images.shape[1:3]):
            raise ValueError(
                f"Targets shaped {target.shape} are not masks for images shaped {images.shape}. "
                'Boxes go in a dict, under the key "boxes".'
            )
        moved = _warp(target if len(target.shape) > 3 else target[..., None], rows, "NEAREST")
        return tf.cast(moved if len(target.shape) > 3 else moved[..., 0], target.dtype)

    moved = _warp(images, rows, "BILINEAR")
    return moved if targets is None else (moved, move(targets))


def _warp(images: tf.Tensor, rows: tf.Tensor, interpolation: str) -> tf.Tensor:
    """Read each pixel (x, y) from (a·x + b·y + c, d·x + e·y + f), with a row a to f per image."""
    moved = tf.raw_ops.ImageProjectiveTransformV3(
        images=tf.cast(images, tf.float32),
        transforms=tf.pad(rows, [[0, 0], [0, 2]]),
        output_shape=tf.shape(images)[1:3],
        fill_value=0.0,
        interpolation=interpolation,
    )
    return tf.ensure_shape(moved, images.shape)


def _move_boxes(boxes: tf.Tensor, rows: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    flat = tf.reshape(boxes, (tf.shape(boxes)[0], -1, 4))
    corners = tf.gather(flat, [[0, 1], [2, 1], [0, 3], [2, 3]], axis=2)
    reading = tf.reshape(rows, (-1, 2, 3))
    # The rows say where a pixel comes from, and count from a pixel's middle, not from its edge.
    offsets = corners - 0.5 - reading[:, None, None, :, 2]
    moved = tf.einsum("bij,bnkj->bnki", tf.linalg.inv(reading[..., :2]), offsets) + 0.5
    moved = tf.minimum(tf.maximum(moved, 0), size[::-1])
    low, high = tf.reduce_min(moved, axis=2), tf.reduce_max(moved, axis=2)
    has_area = tf.reduce_all((flat[..., 2:] > flat[..., :2]) & (high > low), -1, keepdims=True)
    return tf.reshape(tf.where(has_area, tf.concat([low, high], axis=-1), 0), tf.shape(boxes))


def _size(images: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.shape(images)[1:3], tf.float32)
