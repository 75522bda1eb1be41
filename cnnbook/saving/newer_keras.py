"""Open a file from a newer Keras in an older one, such as Colab's.

Keras writes every option of every layer, and refuses one that it does not know, even if it is off.
"""

import inspect
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras

MODULES = {"keras.layers": keras.layers, "keras.initializers": keras.initializers}


@contextmanager
def readable(path: Path) -> Iterator[Path]:
    """Yield the file or, if a newer Keras wrote it, a copy without the new options that are off."""
    with zipfile.ZipFile(path) as archive:
        writer = json.loads(archive.read("metadata.json"))["keras_version"]
        if _numbers(writer) <= _numbers(keras.__version__):
            yield path
            return
        with tempfile.TemporaryDirectory() as folder:
            with zipfile.ZipFile(copy := Path(folder, "model.keras"), "w") as new:
                config = json.loads(archive.read("config.json"), object_hook=_without_new_options)
                new.writestr("config.json", json.dumps(config))
                for name in set(archive.namelist()) - {"config.json"}:
                    with archive.open(name) as source, new.open(name, "w", force_zip64=True) as out:
                        shutil.copyfileobj(source, out)
            yield copy


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def _is_off(value: object) -> bool:
    return value is None or value is False


def _without_new_options(entry: dict[str, Any]) -> dict[str, Any]:
    module = MODULES.get(str(entry.get("module")))
    if module is None or not inspect.isclass(kind := getattr(module, entry["class_name"], None)):
        return entry
    makers = [vars(base)["__init__"] for base in kind.__mro__ if "__init__" in vars(base)]
    known = {name for maker in makers for name in inspect.signature(maker).parameters}
    new = entry["config"].keys() - known
    # An option that is off, such as renorm, takes its own settings with it: renorm_momentum.
    off = tuple(f"{name}_" for name in new if _is_off(entry["config"][name]))
    unused = {name for name in new if f"{name}_".startswith(off)}
    return entry | {"config": {k: v for k, v in entry["config"].items() if k not in unused}}
