"""Train the detection chapter's head on a frozen ConvNeXt-Tiny, and score it by mAP at IoU 0.5.

A picture's boxes are in a Pascal VOC file with the same stem. The work is fixed: however many
pictures there are, training reads 760 crops of them, and at most 200 held-out pictures are scored.
A prediction is the mean of two heads, each on the picture and on its mirror image.

The stored figures are for BCCD, the blood cells of github.com/Shenggan/BCCD_Dataset.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import cnnbook
from benchmarks import annotated
from cnnbook.errors import InputError
from cnnbook.files import voc
from cnnbook.files.pictures import read_picture
from cnnbook.loop.crops import Crop, choose_crops, cut_crops, frozen_maps

if TYPE_CHECKING:
    import keras

SIDE = 320
# The feature maps of this many crops fill 0.8 GB, and their heatmaps at most 0.5 GB.
CROPS = 760
MOST_CLASSES = 100
# One longer run learns the mistakes in the labels, so two short ones share the time.
HEADS = 2
STEPS = 550
MOST_SCORED = 200


def mirrored_back(logits: np.ndarray, box_maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn the outputs for a picture's mirror image into outputs for the picture."""
    return logits[:, ::-1], box_maps[:, ::-1] * [-1, 1, 1, 1]


def predict(
    backbone: "keras.Model", heads: Sequence["keras.Model"], image: np.ndarray
) -> list[np.ndarray]:
    """Average the logits and the box maps, over the heads and both ways round."""
    maps = frozen_maps(backbone, np.stack([image, image[:, ::-1]]))
    outputs = []
    for head in heads:
        plain, mirrored = zip(*head.predict_on_batch(maps), strict=True)
        outputs += [plain, mirrored_back(*mirrored)]
    return [np.mean(output, axis=0) for output in zip(*outputs, strict=True)]


def run(options: argparse.Namespace) -> dict[str, Any]:
    train, held_out = annotated.split(options, ".xml")
    examples = train + held_out
    objects = voc.gather_objects(examples, side=SIDE)
    names = objects.class_names
    crops = choose_crops(len(train), CROPS, smallest=0.7, seed=options.seed)
    trained = {crop.picture for crop in crops}
    order = np.random.default_rng(options.seed).permutation(len(held_out))
    scored = len(train) + order[:MOST_SCORED]
    if len(names) > MOST_CLASSES:
        raise InputError(
            f"{options.annotations} has {len(names):,} classes, past the limit of {MOST_CLASSES}"
        )
    if not any(len(objects.labels[number]) for number in trained):
        raise InputError(f"{train[0][1]} and the other training files have no object to learn")
    if all(objects.difficult[number].all() for number in scored):
        raise InputError(f"{held_out[0][1]} and the other held-out files have no object to score")
    for note in [*objects.notes, f"Classes: {', '.join(names)}. Training on {CROPS} crops."]:
        print(note, file=sys.stderr)

    def read(number: int) -> np.ndarray:
        return read_picture(examples[number][0], longest=3 * SIDE)

    precisions = train_and_score(objects, read, crops, scored.tolist(), options)
    return {
        "map50": float(np.mean(list(precisions.values()))),
        "ap50": {names[label]: precision for label, precision in precisions.items()},
        "trained_on": len(trained),
        "held_out": len(held_out),
        "scored": len(scored),
        "boxes_without_area": len(objects.without_area),
        "files_with_boxes_without_area": sorted({path.name for path in objects.without_area}),
    }


def train_and_score(
    objects: voc.Objects,
    read: Callable[[int], np.ndarray],
    crops: Sequence[Crop],
    scored: Sequence[int],
    options: argparse.Namespace,
) -> dict[int, float]:
    # TensorFlow starts only now, so that a faulty file is refused without a wait.
    cnnbook.setup(options.seed)
    import keras

    from cnnbook import detection, models

    classes = len(objects.class_names)

    def targets_of(crop: Crop) -> tuple[np.ndarray, np.ndarray]:
        boxes, kept = detection.view_boxes(crop, objects.boxes[crop.picture], side=SIDE)
        labels = objects.labels[crop.picture][kept]
        return detection.make_targets(boxes, labels, side=SIDE, classes=classes)

    pyramid = models.feature_pyramid("convnext_tiny", weights=options.weights)
    backbone = keras.Model(pyramid.input, pyramid.outputs[1:])
    targets = [np.stack(maps) for maps in zip(*map(targets_of, crops), strict=True)]
    features = frozen_maps(backbone, cut_crops(crops, read, (SIDE, SIDE)))
    heads = [models.detection_head(classes) for _ in range(HEADS)]
    for number, head in enumerate(heads):
        detection.train(head, features, targets, steps=STEPS, seed=options.seed + number)

    images = (Crop(number).cut(read(number), (SIDE, SIDE)) for number in scored)
    found = [detection.find_objects(*predict(backbone, heads, image)) for image in images]
    boxes, labels, difficult = (
        [arrays[number] for number in scored]
        for arrays in [objects.boxes, objects.labels, objects.difficult]
    )
    return detection.average_precisions(found, boxes, labels, difficult=difficult)


def arguments() -> argparse.ArgumentParser:
    return annotated.arguments("detection", __doc__, "BOXES")


if __name__ == "__main__":
    annotated.main("detection", arguments(), run)
