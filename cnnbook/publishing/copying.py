"""Copy the book out of the package, whole or for a class."""

import json
import re
from pathlib import Path

from cnnbook.files.atomic import replacing

PACKAGE = Path(__file__).parents[1]
# A wheel carries the book inside the package; in a checkout it lies beside it.
SOURCE = PACKAGE / "_book" if (PACKAGE / "_book").is_dir() else PACKAGE.parent
FOLDED_ANSWER = re.compile(r"\s*<details>\s*<summary>Answer</summary>.*?</details>", re.S)


def copy_book(directory: Path, *, student: bool = False) -> list[Path]:
    """Copy the book into ``directory``, leaving alone every file that is already there.

    A student's copy has no solutions to the exercises, and no answers to the questions.

    Returns
    -------
    list of pathlib.Path
        The files that were there and differ from the book's.
    """
    kept = []
    for source in [SOURCE / "_config.yml", SOURCE / "_toc.yml", *(SOURCE / "book").rglob("*")]:
        name = source.relative_to(SOURCE)
        hidden = any(part.startswith((".", "__")) for part in name.parts)
        if source.is_dir() or hidden or name.name == "ruff.toml":
            continue
        content, target = source.read_bytes(), directory / name
        if student and source.suffix == ".ipynb":
            content = _without_solutions(content)
        if not (target.exists() or target.is_symlink()):
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as draft:
                draft.write_bytes(content)
        elif not target.is_file() or target.read_bytes() != content:
            kept.append(target)
    return kept


def _without_solutions(content: bytes) -> bytes:
    notebook = json.loads(content)
    cells = [c for c in notebook["cells"] if "solution" not in c["metadata"].get("tags", [])]
    for cell in cells:
        if cell["cell_type"] == "markdown":
            cell["source"] = FOLDED_ANSWER.sub("", "".join(cell["source"])).splitlines(True)
        elif "answer" in cell["metadata"].get("tags", []):
            # The book's pages leave the empty cell out, but a student's must show what fills it.
            cell["metadata"]["tags"] = ["answer"]
    return json.dumps(notebook | {"cells": cells}, indent=1, ensure_ascii=False).encode() + b"\n"
