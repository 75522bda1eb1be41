"""A Sphinx extension: the buttons that need the repository, and notebooks that download."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cnnbook.publishing.repository import Repository

if TYPE_CHECKING:  # Sphinx is an extra.
    from sphinx.application import Sphinx

# Jupyter Book runs in another process, and takes no settings on its command line.
VARIABLE = "CNNBOOK_REPOSITORY"


def setup(app: Sphinx) -> dict[str, bool]:
    # After the theme has made its own buttons.
    app.connect("html-page-context", _add_buttons, priority=900)
    app.connect("build-finished", _write_notebooks)
    return {"parallel_read_safe": True}


def _repository() -> Repository | None:
    return Repository(*json.loads(text)) if (text := os.environ.get(VARIABLE)) else None


def _add_buttons(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: object
) -> None:
    if not (tree and (repository := _repository())):
        return
    path = page + context["page_source_suffix"]
    views = [
        _link(repository.url("blob", path), "Source", "fas fa-code", "source-file-button"),
        _link(repository.url("edit", path), "Suggest an edit", "fas fa-pencil-alt", "edit-button"),
    ]
    group = {"type": "group", "tooltip": "On GitHub", "icon": "fab fa-github", "buttons": views}
    context["header_buttons"].insert(0, group | {"label": "source-buttons"})
    if path.endswith(".ipynb"):
        colab = _link(repository.colab(path), "Colab", "fas fa-play", "colab-button")
        context["header_buttons"].insert(0, colab | {"tooltip": "Run this page in Colab"})


def _link(url: str, text: str, icon: str, label: str) -> dict[str, str]:
    return {"type": "link", "url": url, "text": text, "icon": icon, "label": label}


def _write_notebooks(app: Sphinx, error: Exception | None) -> None:
    repository = _repository()
    for page in [] if error else app.env.found_docs:
        source = Path(app.env.doc2path(page))
        copy = Path(app.outdir, "_sources", page + source.suffix)
        if source.suffix != ".ipynb" or not copy.exists():
            continue
        text = source.read_text(encoding="utf-8")
        if repository:
            text = repository.fill_in(text, f"{page}.ipynb")
        copy.write_text(text, encoding="utf-8", newline="\n")
        # A page that was opened as a file may not fetch another file, but may run it as a script.
        script = f"saveNotebook({json.dumps(copy.name)}, {json.dumps(text)});\n"
        copy.with_suffix(".ipynb.js").write_text(script, encoding="utf-8")
