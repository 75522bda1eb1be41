"""Pack Fashion-MNIST for the package, from the files of Debian's ``dataset-fashion-mnist``."""

import gzip
from pathlib import Path

import numpy as np

from cnnbook.datasets.digits import DATA

SOURCE = Path("/usr/share/datasets/fashion-mnist")


def read_idx(name: str) -> np.ndarray:
    data = gzip.decompress((SOURCE / f"{name}-ubyte.gz").read_bytes())
    shape = np.frombuffer(data, ">u4", count=data[3], offset=4)
    return np.frombuffer(data, "uint8", offset=4 + shape.nbytes).reshape(shape)


if __name__ == "__main__":
    np.savez_compressed(
        DATA / "fashion_mnist.npz",
        x_train=read_idx("train-images-idx3"),
        y_train=read_idx("train-labels-idx1"),
        x_test=read_idx("t10k-images-idx3"),
        y_test=read_idx("t10k-labels-idx1"),
    )
