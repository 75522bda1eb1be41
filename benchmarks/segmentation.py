"""Train the segmentation chapter's decoder on a frozen ConvNeXt-Tiny, and score it by mean IoU.

A picture's mask is a PNG file of class numbers, with the same stem and size. The work is fixed:
however many pictures there are, training reads the same number of pixels, and at most 400 held-out
pictures are scored. They are scored at the size of their masks.
"""

import argparse
import sys
from typing import Any

import numpy as np
from PIL import Image

import cnnbook
from benchmarks import annotated
from cnnbook.errors import InputError
from cnnbook.files import masks
from cnnbook.files.in_memory import File
from cnnbook.files.mask_files import as_masks
from cnnbook.files.pictures import read_picture
from cnnbook.files.pictures.opening import read_geometry
from cnnbook.loop.crops import Crop, choose_crops, frozen_maps

# The encoder reads this many pixels of training crops, and their feature maps fill 0.8 GB.
PIXELS = 340 * 320**2
STEPS = 800
MOST_SCORED = 400


def working_shape(pictures: list[File], classes: int) -> tuple[int, int]:
    """Choose one (height, width) in multiples of 32, with the pictures' usual proportions."""
    shapes = np.array([read_geometry(picture).size[::-1] for picture in pictures], float)
    # The decoder predicts at a stride of 4, so small pictures are enlarged to keep their detail.
    side = np.clip(1.5 * np.median(np.sqrt(shapes.prod(axis=1))), 160, 320)
    # The loss reads every class at every pixel, which must not outgrow the rest of the work.
    side = min(side, 1280 / np.sqrt(classes))
    stretch = np.sqrt(np.median(shapes[:, 0] / shapes[:, 1]).clip(1 / 4, 4))
    return 32 * round(side * stretch / 32), 32 * round(side / stretch / 32)


def enlarged_mask(logits: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Resize logits to (height, width) and choose each pixel's class, one class at a time."""
    mask, best = np.zeros(shape, "uint8"), np.full(shape, -np.inf, "float32")
    for number, channel in enumerate(np.moveaxis(logits, -1, 0)):
        scores = np.asarray(Image.fromarray(channel).resize(shape[::-1], Image.Resampling.BILINEAR))
        mask[scores > best] = number
        np.maximum(best, scores, out=best)
    return mask


def run(options: argparse.Namespace) -> dict[str, Any]:
    train, held_out = annotated.split(options, ".png")
    pictures, files = map(list, zip(*train, *held_out, strict=True))
    truths, names = as_masks(pictures, files, [])
    order = np.random.default_rng(options.seed).permutation(len(held_out))
    scored = len(train) + order[:MOST_SCORED]
    if not any(truths[number].labels for number in scored):
        raise InputError(f"{files[scored[0]]} and the other held-out masks ignore every pixel")
    shape = working_shape(pictures[: len(train)], len(names))
    crops = choose_crops(
        len(train), PIXELS // (shape[0] * shape[1]), smallest=0.7, seed=options.seed
    )
    print(f"Classes: {', '.join(names)}. Training on {len(crops)} crops.", file=sys.stderr)

    # TensorFlow starts only now, so that a faulty file is refused without a wait.
    cnnbook.setup(options.seed)
    from cnnbook import models, segmentation

    encoder = models.feature_pyramid("convnext_tiny", weights=options.weights)
    decoder = models.unet_decoder(len(names))
    images, targets = masks.read_crops(pictures, truths, crops, shape)
    segmentation.train(
        decoder, frozen_maps(encoder, images), targets, steps=STEPS, seed=options.seed
    )

    confusion = np.zeros((len(names), len(names)), "int64")
    for start in range(0, len(scored), 4):
        batch = scored[start : start + 4]
        whole = [read_picture(pictures[number], longest=3 * max(shape)) for number in batch]
        images = np.stack([Crop(0).cut(picture, shape) for picture in whole])
        logits = decoder.predict_on_batch(frozen_maps(encoder, images))
        for number, scores in zip(batch, logits, strict=True):
            mask = truths[number].read()
            predicted = enlarged_mask(scores, mask.shape)
            confusion += segmentation.pixel_confusion(mask, predicted, len(names))

    iou = segmentation.class_iou(confusion)
    return {
        "mean_iou": float(np.nanmean(iou)),
        "iou": {name: float(x) for name, x in zip(names, iou, strict=True) if not np.isnan(x)},
        "pixel_accuracy": float(confusion.trace() / confusion.sum()),
        "trained_on": len({crop.picture for crop in crops}),
        "held_out": len(held_out),
        "scored": len(scored),
        "working_shape": shape,
    }


def arguments() -> argparse.ArgumentParser:
    return annotated.arguments("segmentation", __doc__, "MASKS")


if __name__ == "__main__":
    annotated.main("segmentation", arguments(), run)
