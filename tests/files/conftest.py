"""Reading files needs no TensorFlow, so these tests do not start it."""

import pytest


@pytest.fixture(scope="session", autouse=True)
def tensorflow():
    pass


@pytest.fixture(autouse=True)
def fresh_state():
    pass
