"""Read a folder of pictures and their masks into arrays, for the chapter on segmentation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cnnbook.files.annotated import pair_folders
from cnnbook.files.in_memory import File
from cnnbook.files.mask_files import as_masks
from cnnbook.files.pictures import read_picture
from cnnbook.files.targets import Mask
from cnnbook.loop.crops import Crop, cut_crops


def read_folders(
    images: Path | str, masks: Path | str, *, side: int, most: int = 500
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Read pictures and their masks, in a shuffled order that is always the same.

    Parameters
    ----------
    images, masks
        Folders. A picture's mask is a PNG file of its proportions, with its stem. It may hold
        greys of any depth, palette indices or colours. 255 marks pixels to ignore if the other
        values are class numbers below 64, and is otherwise a class.
    side
        Everything is squeezed to this height and width.
    most
        No more pictures than this are kept.

    Returns
    -------
    images, masks, names
        uint8 arrays shaped (count, side, side, 3) and (count, side, side), and each class's value
        in the files. Classes are numbered from 0 with no gaps, and pixels to ignore are 255.
    """
    pairs, _ = pair_folders(images, masks, ".png")
    targets, names = as_masks(list(pairs), list(pairs.values()), [])
    crops = [Crop(number) for number in np.random.default_rng(0).permutation(len(pairs))[:most]]
    return *read_crops(list(pairs), targets, crops, (side, side)), names


def read_crops(
    pictures: Sequence[File], masks: Sequence[Mask], crops: list[Crop], shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Cut the same crops, of one (height, width), from the pictures and from their masks."""
    longest = 3 * max(shape)
    images = cut_crops(crops, lambda i: read_picture(pictures[i], longest=longest), shape)
    return images, cut_crops(crops, lambda i: masks[i].read(), shape)
