"""Classify texts: find the copies among them, and say how to fit a model."""

from dataclasses import replace

import keras
import numpy as np

from cnnbook.files.dataset import Texts
from cnnbook.saving import Card
from cnnbook.tasks import inputs, keras_models
from cnnbook.tasks.classification.texts import copies, fitting
from cnnbook.tasks.task import Fitted, Prepared, Settings


def prepare(dataset: Texts, settings: Settings, started: float) -> Prepared:
    notes = dataset.notes + inputs.note_long_texts(dataset.lengths, dataset.places)
    strings = [each[: inputs.MAX_CHARACTERS] for each in dataset.inputs]
    texts, labels = inputs.tokenized(strings), np.array(dataset.labels)

    def fit(learn: np.ndarray, test: np.ndarray, groups: np.ndarray) -> Fitted:
        keras.utils.set_random_seed(settings.seed)
        known, unseen = fitting.pick(texts, learn), fitting.pick(texts, test)
        blend = fitting.fit_blend(known, labels[learn], groups[learn], settings)
        card = Card(
            "text",
            dataset.class_names,
            blend.vocabulary,
            dataset.text_column,
            adjustment=blend.adjustment,
        )
        return Fitted(
            blend.model,
            card,
            inputs.run_texts(
                keras_models.runner(blend.model, card), card, unseen, settings.progress
            ),
            {"tfidf": blend.baseline.predict(unseen)},
            [f"The model is {blend.share:.0%} CNN and {1 - blend.share:.0%} TF-IDF."],
        )

    identities = list(map(inputs.text_identity, texts))
    evidence = copies.similar(strings)
    return Prepared(replace(dataset, notes=notes), identities, evidence, labels, fit, started)
