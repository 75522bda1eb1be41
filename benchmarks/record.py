"""Where the benchmarks keep their figures, with the machine that gave them."""

import json
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from cnnbook.datasets.measurements import MEASURED


def record(name: str, command: str, results: object) -> None:
    """Write ``measured/NAME.json``. ``command`` is what follows ``python -m benchmarks.``."""
    entry = {"command": f"python -m benchmarks.{command}", "machine": machine(), "results": results}
    rounded = json.loads(json.dumps(entry), parse_float=lambda text: round(float(text), 5))
    (MEASURED / f"{name}.json").write_text(json.dumps(rounded, indent=1) + "\n", encoding="utf-8")


def machine() -> str:
    processor = platform.processor() or platform.machine()
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists() and (name := re.search(r"model name\s*: (.*)", cpuinfo.read_text())):
        processor = name[1] + (" with AVX-512" if "avx512f" in cpuinfo.read_text() else "")
    return (
        f"{os.cpu_count()} cores of {processor}; Python {platform.python_version()}, "
        f"TensorFlow {version('tensorflow')}, Keras {version('keras')}"
    )
