"""Measure the calibration of each kind of model, and the flag for unfamiliar pictures.

The argument is a folder with a sub-folder of photographs per class. The record is for 767 of
TensorFlow's ``flower_photos``. Factors and limits come from validation data, as in any training.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import keras
import numpy as np
from scipy.special import softmax
from sklearn.model_selection import StratifiedKFold

from benchmarks.record import record
from cnnbook import datasets, pretrained, saving, scoring, text
from cnnbook.files.pictures import read_square
from cnnbook.pretrained import quick_convnext
from cnnbook.tasks import keras_models, mnist, pictures
from cnnbook.tasks.classification import calibration, linear
from cnnbook.tasks.classification.pictures import familiarity
from cnnbook.tasks.classification.pictures.fitting import fit_head
from cnnbook.tasks.classification.texts.fitting import fit_blend, text_outputs
from cnnbook.tasks.task import Settings

SIDE = pretrained.checkpoint("convnext_tiny").side


def convnext_features(sources: Sequence[Any]) -> np.ndarray:
    """Give the features that ``cnnbook train`` fits its last layer to."""
    arrays = pretrained.read_weights(pretrained.download("convnext_tiny"))
    model = quick_convnext.flatbuffer(arrays, (1, SIDE, SIDE, 3))
    assert model is not None
    run = quick_convnext.interpreter(model)
    return np.concatenate([run(read_square(source, SIDE)[None]) for source in sources])


@contextmanager
def chosen_factors() -> Iterator[list[float]]:
    """Note each factor that training chooses, so that the control can undo it."""
    factors, choose = [], calibration.factor

    def noting(*arguments: np.ndarray) -> float:
        factors.append(choose(*arguments))
        return factors[-1]

    with patch.object(calibration, "factor", noting):
        yield factors


def judged(logits: np.ndarray, factor: float | np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    result = {"examples": len(labels), "accuracy": float(np.mean(logits.argmax(axis=1) == labels))}
    for name, probabilities in [
        ("before", softmax(logits / factor, 1)),
        ("after", softmax(logits, 1)),
    ]:
        error, mean = (
            calibration.error(probabilities, labels),
            float(probabilities.max(axis=1).mean()),
        )
        result[name] = {"error": error, "confidence": mean}  # type: ignore[assignment]
    return result


def cross_validated(features: np.ndarray, labels: np.ndarray, **strangers: np.ndarray) -> dict:
    """Fit the last layer and the limits on four folds, and try them on the fifth, in turn."""
    classes = int(labels.max()) + 1
    logits, factors = np.zeros((len(labels), classes)), np.zeros((len(labels), 1))
    flagged: dict[str, list] = {name: [] for name in ["held-out pictures", *strangers]}
    for learn, test in StratifiedKFold(shuffle=True, random_state=0).split(features, labels):
        folds = linear.make_folds(labels[learn], learn, linear.FOLDS)
        weights, unseen = fit_head(features[learn], labels[learn], folds)
        factors[test] = calibration.factor(unseen, labels[learn][np.concatenate(folds)])
        logits[test] = factors[test] * (features[test] @ weights[0] + weights[1])
        familiar = familiarity.fit(features[learn].__getitem__, len(learn), folds, classes)
        stack = [keras.Input(features.shape[1:]), keras.layers.Identity(), keras.layers.Dense(2)]
        card = saving.Card("picture", ["a", "b"], familiar=familiar)
        model = saving.with_unfamiliarity(keras.Sequential(stack), card)
        for name, rows in {"held-out pictures": features[test], **strangers}.items():
            flagged[name].append(float(np.mean(model(rows)[1] > 1)))
    return judged(logits, factors, labels) | {"flagged": flagged}


def photographs(folder: Path) -> dict[str, Any]:
    paths = sorted(folder.glob("*/*"))
    features = convnext_features(paths)
    labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    things = datasets.cutouts("test", ["bird", "fruit", "mammal", "other"])
    others = [each.pixels for each in [*things, *datasets.landscapes()]]
    others += map(datasets.photograph, datasets.SAMPLE_PHOTOGRAPHS)
    far, known = {"other photographs": convnext_features(others)}, labels < labels.max()
    near = {"the class left out": features[~known]}
    return {
        "photographs": cross_validated(features, labels, **far),
        "a tenth of them": cross_validated(features[::10], labels[::10], **far),
        "all but one class": cross_validated(features[known], labels[known], **near),
    }


def clothes() -> dict[str, Any]:
    (images, labels), test = datasets.fashion_mnist()
    with chosen_factors() as factors:
        result = pictures.train_pictures(images[:2_500], labels[:2_500])
    runner = keras_models.runner(result.model, result.card)

    def run(sources: Iterable[np.ndarray]) -> list[np.ndarray]:
        outputs = runner.run(np.array(list(map(partial(read_square, side=28), sources))))
        return [outputs["logits"], outputs["unfamiliarity"]]

    logits, scores = run(test.images[:2_000])
    strangers = {
        "held-out pictures": scores,
        "handwritten digits": run(datasets.mnist()[1].images[:200])[1],
        "other photographs": run(each.pixels for each in datasets.landscapes())[1],
    }
    flagged = {name: [float(np.mean(own > 1))] for name, own in strangers.items()}
    return judged(logits, factors[0], test.labels[:2_000]) | {"flagged": flagged}


def digits() -> dict[str, Any]:
    with chosen_factors() as factors:
        model = mnist.train_mnist().model
    images, labels = datasets.mnist()[1]
    return judged(scoring.predict(model, images[..., None]), factors[0], labels)


def sentences(count: int) -> dict[str, Any]:
    data = datasets.sentence_polarity()
    order = np.random.default_rng(0).permutation(len(data.labels))
    texts, labels = [text.tokenize(data.texts[row]) for row in order], data.labels[order]
    with chosen_factors() as factors:
        blend = fit_blend(texts[:count], labels[:count], np.arange(count), Settings())
    logits = text_outputs(blend.model, blend.vocabulary, texts[-2_000:])
    return judged(logits, factors[0], labels[-2_000:])


def main() -> None:
    keras.utils.set_random_seed(0)
    results = photographs(Path(sys.argv[1])) | {"tiny pictures": clothes(), "digits": digits()}
    results |= {f"{count:,} sentences": sentences(count) for count in (300, 8_000)}
    record("confidence", "confidence FLOWERS", results)


if __name__ == "__main__":
    main()
