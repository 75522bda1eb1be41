"""The figures of the long runs, which the results page and some chapters plot."""

import json
from pathlib import Path
from typing import Any

MEASURED = Path(__file__).parent / "data" / "measured"


def measured(name: str) -> dict[str, Any]:
    """Read a benchmark's record: its ``command``, its ``machine`` and its ``results``.

    Examples
    --------
    >>> measured("inception")["command"]
    'python -m benchmarks.inception'
    """
    return json.loads((MEASURED / f"{name}.json").read_text(encoding="utf-8"))
