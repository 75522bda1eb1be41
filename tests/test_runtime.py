import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow as tf

from cnnbook import runtime


def python(code):
    clean = {name: value for name, value in os.environ.items() if name not in runtime.SWITCHES}
    return subprocess.run(
        [sys.executable, "-c", code], env=clean, capture_output=True, text=True, check=True
    )


def test_the_users_settings_win(monkeypatch):
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")
    monkeypatch.delenv("TF_FORCE_GPU_ALLOW_GROWTH")
    runtime.set_switches()
    assert os.environ["TF_ENABLE_ONEDNN_OPTS"] == "0"
    assert os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] == "true"


def test_the_command_line_starts_with_the_standard_library_alone():
    code = "import sys; old = {*sys.modules}; import cnnbook.cli; print(*{*sys.modules} - old)"
    packages = {name.partition(".")[0] for name in python(code).stdout.split()}
    assert packages - sys.stdlib_module_names == {"cnnbook"}


@pytest.mark.slow
def test_tensorflow_starts_silently_and_stderr_still_works():
    result = python("import os, cnnbook; cnnbook.setup(); os.write(2, b'mine')")
    assert result.stderr == "mine"


def test_importing_sets_the_documented_variables_and_no_others():
    code = "import os; old = {*os.environ}; import cnnbook; print(*{*os.environ} - old)"
    page = (Path(__file__).parents[1] / "book/reference/api.md").read_text(encoding="utf-8")
    documented = dict(re.findall(r"^\| `([A-Z_]+)` \| `(\w+)` \|", page, re.M))
    assert set(python(code).stdout.split()) == set(documented)
    assert documented == runtime.SWITCHES


def test_onnx_runtime_stores_nothing_about_its_user(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("CI", raising=False)
    python("import cnnbook, onnxruntime")
    assert not list(tmp_path.iterdir())


def test_starting_tensorflow_turns_tf32_off():
    tf.config.experimental.enable_tensor_float_32_execution(True)
    runtime.start_tensorflow()
    assert not tf.config.experimental.tensor_float_32_execution_enabled()


def test_another_backend_gets_a_message(monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    with pytest.raises(ValueError, match="KERAS_BACKEND is jax"):
        runtime.start_tensorflow()


def test_an_intel_mac_is_told_in_a_sentence(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    with pytest.raises(ValueError, match="no longer made for Intel Macs"):
        runtime.start_tensorflow()
