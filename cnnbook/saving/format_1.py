"""The layers that text models of format 1 name. Importing this lets Keras open those files."""

import keras
from keras import KerasTensor, ops

from cnnbook.models.naive_bayes import evidence


@keras.saving.register_keras_serializable("cnnbook")
class Evidence(keras.Layer):
    def __init__(self, size: int, classes: int, **options: object) -> None:
        super().__init__(**options)
        self.counts = self.add_weight((size, classes), "zeros", trainable=False, name="counts")
        self.class_shares = self.add_weight((classes,), "ones", trainable=False, name="shares")

    def call(
        self, ngrams: KerasTensor, shares: KerasTensor, own_label: KerasTensor
    ) -> tuple[KerasTensor, KerasTensor]:
        counts = ops.take(self.counts, ngrams, axis=0)
        return evidence(counts, lambda found: found / self.class_shares, shares, own_label)


@keras.saving.register_keras_serializable("cnnbook")
class Votes(keras.Layer):
    def call(self, trust: KerasTensor, ratios: KerasTensor) -> KerasTensor:
        return ops.sum(trust[..., None] * ratios, axis=2)


@keras.saving.register_keras_serializable("cnnbook")
class Tally(keras.Layer):
    def build(self, shape: tuple[int, ...]) -> None:
        self.bias = self.add_weight(shape[-1:], "zeros", name="bias")

    def call(self, votes: KerasTensor) -> KerasTensor:
        return ops.sum(votes, axis=1) + self.bias
