"""A fixed number of crops of a set of pictures, and a frozen backbone's feature maps of them.

A frozen backbone gives the same maps in every epoch, so they are computed once. The number of
crops sets the time and the memory, however many pictures there are.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    import keras

# In a mask, this marks the pixels that count in neither the loss nor the score.
IGNORE = 255


class Crop(NamedTuple):
    """A window on picture number ``picture``, in fractions of its width and height."""

    picture: int
    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1
    mirrored: bool = False

    def cut(self, pixels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """Resize the window to (height, width). A mask, which has two axes, is never blended."""
        height, width = pixels.shape[:2]
        box = self.left * width, self.top * height, self.right * width, self.bottom * height
        method = Image.Resampling.NEAREST if pixels.ndim == 2 else Image.Resampling.BILINEAR
        window = np.asarray(Image.fromarray(pixels).resize(shape[::-1], method, box))
        return window[:, ::-1] if self.mirrored else window


def choose_crops(pictures: int, count: int, *, smallest: float = 0.6, seed: int = 0) -> list[Crop]:
    """Share ``count`` crops evenly among the pictures, sorted by picture.

    A picture's first crop is all of it. The others are windows whose sides are at least
    ``smallest`` of the picture's. Every second crop is mirrored. If there are more pictures than
    crops, a random choice of them is used.
    """
    random = np.random.default_rng(seed)
    order = random.permutation(pictures)
    crops = []
    for index in range(count):
        turn, place = divmod(index, pictures)
        sides = random.uniform(smallest, 1) * random.uniform(0.9, 1.1, 2) if turn else np.ones(2)
        sides = sides.clip(smallest, 1)
        start = random.uniform(0, 1 - sides)
        window = np.concatenate([start, start + sides]).clip(0, 1).tolist()
        left, top, right, bottom = window
        crops.append(Crop(int(order[place]), left, top, right, bottom, (turn + place) % 2 == 1))
    return sorted(crops)


def cut_crops(
    crops: Sequence[Crop], read: Callable[[int], np.ndarray], shape: tuple[int, int]
) -> np.ndarray:
    """Stack the crops at one (height, width). ``read`` gives a picture or a mask by its number."""
    windows, number = [], None
    for crop in crops:
        if crop.picture != number:
            number, pixels = crop.picture, read(crop.picture)
        windows.append(crop.cut(pixels, shape))
    return np.stack(windows)


def frozen_maps(
    backbone: "keras.Model", images: np.ndarray, *, batch_size: int = 4
) -> list[np.ndarray]:
    """Give each output of a Keras model for all the images, in float16 to halve the memory."""
    maps: list[np.ndarray] = []
    for start in range(0, len(images), batch_size):
        outputs = backbone.predict_on_batch(images[start : start + batch_size].astype("float32"))
        outputs = outputs if isinstance(outputs, list | tuple) else [outputs]
        maps = maps or [np.empty((len(images), *one.shape[1:]), "float16") for one in outputs]
        for stored, output in zip(maps, outputs, strict=True):
            stored[start : start + batch_size] = output
    return maps


def shuffled_batches(
    inputs: Sequence[np.ndarray],
    targets: Sequence[np.ndarray],
    *,
    steps: int,
    batch_size: int,
    seed: int = 0,
) -> Iterator[tuple]:
    """Feed ``fit`` for a number of steps. Given the whole arrays, it would copy them in float32."""
    random, count = np.random.default_rng(seed), len(inputs[0])
    epochs = steps * batch_size // count + 1
    order = np.concatenate([random.permutation(count) for _ in range(epochs)])
    for chosen in order[: steps * batch_size].reshape(steps, batch_size):
        batches = [tuple(array[chosen] for array in arrays) for arrays in (inputs, targets)]
        yield tuple(batch if len(batch) > 1 else batch[0] for batch in batches)
