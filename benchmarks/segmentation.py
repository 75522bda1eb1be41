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
from cnnbook.files.annotated import Annotated
from cnnbook.files.pictures import read_picture
from cnnbook.loop.views import View, choose_views, frozen_maps

# The encoder reads this many pixels of training views, and their feature maps fill 0.8 GB.
PIXELS = 340 * 320**2
STEPS = 800
MOST_SCORED = 400


def working_shape(examples: list[Annotated], classes: int) -> tuple[int, int]:
    """Choose one (height, width) in multiples of 32, with the pictures' usual proportions."""
    shapes = np.array([one.shape for one in examples], float)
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
    train, held_out = annotated.split(options, ".png", masks.survey)
    classes = masks.find_classes(train + held_out)
    names = masks.class_names(classes)
    order = np.random.default_rng(options.seed).permutation(len(held_out))
    scored = [held_out[number] for number in order[:MOST_SCORED]]
    if not any(one.annotation.values & set(classes) for one in scored):
        raise InputError(f"{scored[0].file} and the other held-out masks ignore every pixel")
    shape = working_shape(train, len(classes))
    views = choose_views(
        len(train), PIXELS // (shape[0] * shape[1]), smallest=0.7, seed=options.seed
    )
    print(f"Classes: {', '.join(names)}. Training on {len(views)} views.", file=sys.stderr)

    # TensorFlow starts only now, so that a faulty file is refused without a wait.
    cnnbook.setup(options.seed)
    from cnnbook import models, segmentation

    encoder = models.feature_pyramid("convnext_tiny", weights=options.weights)
    decoder = models.unet_decoder(len(classes))
    images, targets = masks.read_views(train, classes, views, shape)
    segmentation.train(
        decoder, frozen_maps(encoder, images), targets, steps=STEPS, seed=options.seed
    )

    confusion = np.zeros((len(classes), len(classes)), "int64")
    for start in range(0, len(scored), 4):
        batch = scored[start : start + 4]
        pictures = [read_picture(one.picture, longest=3 * max(shape)) for one in batch]
        images = np.stack([View(0).cut(picture, shape) for picture in pictures])
        logits = decoder.predict_on_batch(frozen_maps(encoder, images))
        for one, scores in zip(batch, logits, strict=True):
            mask, predicted = masks.read_mask(one.file, classes), enlarged_mask(scores, one.shape)
            confusion += segmentation.pixel_confusion(mask, predicted, len(classes))

    iou = segmentation.class_iou(confusion)
    return {
        "mean_iou": float(np.nanmean(iou)),
        "iou": {name: float(x) for name, x in zip(names, iou, strict=True) if not np.isnan(x)},
        "pixel_accuracy": float(confusion.trace() / confusion.sum()),
        "trained_on": len({view.picture for view in views}),
        "held_out": len(held_out),
        "scored": len(scored),
        "working_shape": shape,
    }


def arguments() -> argparse.ArgumentParser:
    return annotated.arguments("segmentation", __doc__, "MASKS")


if __name__ == "__main__":
    annotated.main("segmentation", arguments(), run)
