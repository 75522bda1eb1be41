"""The libraries' start-up switches. Each library reads its own once, when it is first imported."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cnnbook.errors import InputError

SWITCHES = {
    "KERAS_BACKEND": "tensorflow",
    # Off by default on some processors, and about twice as fast for small convolutions.
    "TF_ENABLE_ONEDNN_OPTS": "1",
    # Otherwise the first open notebook takes all of a GPU's memory.
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    # These libraries report to their makers unless they are told not to.
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ENABLE_RUNTIME_UPTIME_TELEMETRY": "0",
}


def set_switches() -> None:
    """Set each switch that the user has not set."""
    for name, value in SWITCHES.items():
        os.environ[name] = os.environ.get(name) or value


def start_tensorflow() -> None:
    """Import TensorFlow, without its start-up lines unless ``TF_CPP_MIN_LOG_LEVEL`` is below 3."""
    if (backend := os.environ.get("KERAS_BACKEND", "tensorflow")) != "tensorflow":
        raise InputError(f"cnnbook trains on TensorFlow, but KERAS_BACKEND is {backend}. Unset it.")
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        raise InputError(
            "TensorFlow is no longer made for Intel Macs or Intel builds of Python, so use Colab "
            "or, on Apple silicon, an arm64 Python."
        )
    with muted_stderr():
        import tensorflow as tf

        # The search for a GPU logs too, the first time that it runs.
        tf.config.list_physical_devices()
    # Chapters and exports are checked to five digits or so, and a GPU's TF32 keeps three.
    tf.config.experimental.enable_tensor_float_32_execution(False)


def has_gpu() -> bool:
    """Tell whether TensorFlow sees a GPU. Without NVIDIA's driver, this needs no import."""
    if not shutil.which("nvidia-smi"):
        return False
    start_tensorflow()
    return bool(sys.modules["tensorflow"].config.get_visible_devices("GPU"))


@contextmanager
def muted_stderr() -> Iterator[None]:
    """Hide a runtime's start-up lines, unless ``TF_CPP_MIN_LOG_LEVEL`` is below 3."""
    # The lines come from C++ before its logger reads the level, so only the descriptor stops them.
    sys.stderr.flush()
    # Python fails to write to a Windows console whose descriptor leads elsewhere.
    console = os.name == "nt" and os.isatty(2)
    original = os.dup(2)
    try:
        if os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "3" and not console:
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
