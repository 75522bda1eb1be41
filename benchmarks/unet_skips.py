"""Train the segmentation chapter's two U-Nets with and without skip connections, over seeds."""

import numpy as np

import cnnbook
from benchmarks.record import record
from cnnbook.loop.crops import frozen_maps

SEEDS = range(3)
STEPS = 300


def run() -> dict[str, list[float]]:
    """Give each network's mean IoU on the chapter's validation scenes, for each seed."""
    cnnbook.setup()
    import keras

    from cnnbook import datasets, models, segmentation

    parts = datasets.scenes(300, "train"), datasets.scenes(100, "validation")
    masks, validation_masks = ((part.masks > 0).astype("uint8") for part in parts)
    encoder = models.feature_pyramid("convnext_tiny")
    designs: dict[str, tuple] = {
        "from scratch": (models.unet, [part.images for part in parts]),
        "pretrained": (models.unet_decoder, [frozen_maps(encoder, part.images) for part in parts]),
    }
    results: dict[str, list[float]] = {}
    for name, (build, (inputs, validation_inputs)) in designs.items():
        for label, skips in [(name, True), (f"{name}, no skips", False)]:
            for seed in SEEDS:
                keras.utils.set_random_seed(seed)
                model = build(2, skips=skips)
                segmentation.train(model, keras.tree.flatten(inputs), masks, steps=STEPS, seed=seed)
                predicted = np.argmax(model(validation_inputs), axis=-1)
                confusion = segmentation.pixel_confusion(validation_masks, predicted, 2)
                results.setdefault(label, []).append(segmentation.class_iou(confusion).mean())
    return results


if __name__ == "__main__":
    record("unet_skips", "unet_skips", run())
