"""Number the chapters from ``_toc.yml``: the page of contents, and each chapter's last cell.

JupyterLab shows only folders of files, so these are how a reader finds the order there.
"""

import os
from pathlib import Path

import nbformat
import yaml

ROOT = Path(__file__).parents[1]
CONTENTS = ROOT / "book" / "contents.ipynb"
OPENING = (
    "# Contents\n\nThe folders do not show the order of the chapters, so start from here. "
    "The [introduction](intro.md) suggests shorter ways through the book."
)


def read_parts() -> list[dict]:
    """Give the parts of the table of contents, each with the ``pages`` that it lists."""
    parts = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))["parts"]
    for part in parts:
        part["pages"] = [next(ROOT.glob(f"{entry['file']}.*")) for entry in part["chapters"]]
    return parts


def link(page: Path, *, start: Path) -> str:
    """Make a Markdown link to a page, with its title, for a file in the folder ``start``."""
    if page.suffix == ".ipynb":
        text = nbformat.read(page, 4).cells[0].source
    else:
        text = page.read_text(encoding="utf-8")
    title = text.partition("\n")[0].removeprefix("# ")
    return f"[{title}]({Path(os.path.relpath(page, start)).as_posix()})"


def signposts() -> dict[Path, str]:
    """Give the text of the last cell of each chapter, and of the page of contents."""
    parts = read_parts()
    chapters = [page for part in parts if part.get("numbered") for page in part["pages"]]
    numbers = {page: number for number, page in enumerate(chapters, 1)}

    lines = [OPENING]
    for part in parts:
        lines += ["", f"## {part['caption']}", ""]
        for page in part["pages"]:
            bullet = f"{numbers[page]}." if page in numbers else "-"
            lines.append(f"{bullet} {link(page, start=CONTENTS.parent)}")
    texts = {CONTENTS: "\n".join(lines)}

    for page, number in numbers.items():
        sentences = [f"This was chapter {number} of {len(chapters)}."]
        if number < len(chapters):
            following = link(chapters[number], start=page.parent)
            sentences.append(f"Next is chapter {number + 1}, {following}.")
        sentences.append("The [contents](../contents.ipynb) list them all.")
        texts[page] = " ".join(sentences)
    return texts


def main() -> None:
    for path, text in signposts().items():
        notebook = nbformat.read(path, 4)
        if "signpost" not in notebook.cells[-1].metadata.get("tags", []):
            tags = ["remove-cell", "signpost"]
            notebook.cells.append(nbformat.v4.new_markdown_cell(metadata={"tags": tags}))
        notebook.cells[-1].source = text
        path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
