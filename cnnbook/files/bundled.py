"""The bundled data sets that the commands take by name."""

from collections.abc import Sequence

from cnnbook import datasets
from cnnbook.files.dataset import Dataset, Pictures
from cnnbook.files.in_memory import File, Pixels

BUNDLED = {
    "mnist": (datasets.mnist, list("0123456789")),
    "fashion-mnist": (datasets.fashion_mnist, list(datasets.FASHION_CLASSES)),
}


def read_bundled(name: str, parts: Sequence[str] = ("train", "test")) -> Pictures:
    load, class_names = BUNDLED[name]
    arrays = dict(zip(("train", "test"), load(), strict=True))
    pictures: list[File | Pixels] = []
    labels, held_out = [], []
    for part in parts:
        images, own_labels = arrays[part]
        pictures += [Pixels(f"{part} picture {n}", image) for n, image in enumerate(images)]
        labels += own_labels.tolist()
        held_out += [part == "test"] * len(images)
    sides = [28] * len(pictures)
    return Dataset(
        pictures, labels, list(pictures), sides, held_out, class_names, name, format="bundled"
    )
