import os
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest

import cnnbook
from cnnbook import publishing

mpl.use("agg")


@pytest.fixture(scope="session", autouse=True)
def tensorflow():
    """Start as a chapter does. The tests of files/ need no TensorFlow, and replace this."""
    cnnbook.setup()


@pytest.fixture(autouse=True)
def fresh_state():
    import keras

    keras.utils.set_random_seed(0)
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def built_book():
    """The folder of HTML. CNNBOOK_HTML names one that is already built."""
    if "CNNBOOK_HTML" in os.environ:
        return Path(os.environ["CNNBOOK_HTML"]).resolve()
    return publishing.build(Path(__file__).parents[1]).parent


def pytest_sessionstart():
    if os.environ.get("CNNBOOK_REQUIRE_GPU") == "1":
        import tensorflow as tf

        if not tf.config.list_physical_devices("GPU"):
            raise pytest.UsageError("CNNBOOK_REQUIRE_GPU=1, but TensorFlow sees no GPU.")
