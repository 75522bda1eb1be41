"""The bundled data. Nothing is downloaded; credit and licences are in ``data/README.md``."""

from cnnbook.datasets.class_folders import split_class_folders, write_class_folders
from cnnbook.datasets.colour import CLIP_ART_CLASSES, clip_art, imagenet_classes
from cnnbook.datasets.composed import Scenes, scenes
from cnnbook.datasets.digits import Images, mnist, mnist_splits, small_digits
from cnnbook.datasets.fashion import FASHION_CLASSES, fashion_mnist, fashion_mnist_splits
from cnnbook.datasets.measurements import measured
from cnnbook.datasets.photographs import (
    LANDSCAPE_KINDS,
    PHOTO_CLASSES,
    SAMPLE_PHOTOGRAPHS,
    Photograph,
    cutouts,
    landscapes,
    photograph,
)
from cnnbook.datasets.reviews import Texts, chinese_reviews, movie_reviews, sentence_polarity
from cnnbook.datasets.scaled import SizedImages, scaled_digits
from cnnbook.datasets.word_vectors import word_vectors

__all__ = [
    "CLIP_ART_CLASSES",
    "FASHION_CLASSES",
    "LANDSCAPE_KINDS",
    "PHOTO_CLASSES",
    "SAMPLE_PHOTOGRAPHS",
    "Images",
    "Photograph",
    "Scenes",
    "SizedImages",
    "Texts",
    "chinese_reviews",
    "clip_art",
    "cutouts",
    "fashion_mnist",
    "fashion_mnist_splits",
    "imagenet_classes",
    "landscapes",
    "measured",
    "mnist",
    "mnist_splits",
    "movie_reviews",
    "photograph",
    "scaled_digits",
    "scenes",
    "sentence_polarity",
    "small_digits",
    "split_class_folders",
    "word_vectors",
    "write_class_folders",
]
