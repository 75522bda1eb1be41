"""What the stored notebooks must be like for nbval, and for readers."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from cnnbook import pretrained, publishing
from scripts.make_signposts import signposts

ROOT = Path(__file__).parents[1]
NOTEBOOKS = publishing.notebooks(ROOT)
CHAPTERS = [path for path in NOTEBOOKS if path.parent.name != "reference"]
LOCAL_PATH = re.compile(r"/(?:home|root|tmp|Users|var|work)/\w|site-packages|[A-Z]:\\")


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def cells(path, kind="code", tag=None):
    found = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == kind]
    return [cell for cell in found if tag is None or tag in cell.metadata.get("tags", [])]


def undefined_names(folder, programs):
    """Lint some programs, each a list of cells, and give what is wrong."""
    for name, program in programs.items():
        code = "\n".join(cell.source for cell in program)
        (folder / f"{name}.py").write_text(code, encoding="utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F821", "--quiet"]
    result = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    return result.stdout + result.stderr


def test_the_patterns_and_the_linter_find_what_they_are_for(tmp_path):
    for text in ["/home/me/a.png", r"C:\Users\me", "lib/site-packages/keras"]:
        assert LOCAL_PATH.search(text)
    cell = nbformat.v4.new_code_cell("print(nowhere)")
    assert "nowhere" in undefined_names(tmp_path, {"program": [cell]})


def test_every_notebook_is_in_the_table_of_contents():
    assert set(NOTEBOOKS) == set(ROOT.glob("book/*/*.ipynb"))


def test_the_signposts_are_up_to_date():
    texts = signposts()
    assert list(texts) == [ROOT / "book/contents.ipynb", *CHAPTERS]
    assert "Next is chapter 2, [" in texts[CHAPTERS[0]] and "Next" not in texts[CHAPTERS[-1]]
    for path, text in texts.items():
        assert nbformat.read(path, 4).cells[-1].source == text, "Run make signposts."


@each(NOTEBOOKS)
def test_a_notebook_needs_no_file_beside_it_and_names_its_downloads(path):
    assert "setup" in cells(path)[0].metadata.tags
    assert not any(re.search(r"""["']\.\./""", cell.source) for cell in cells(path))
    listed = nbformat.read(path, 4).metadata.get("weights", [])
    assert bool(listed) == bool(cells(path, tag="needs-weights"))
    assert all(map(pretrained.checkpoint, listed))


def test_what_is_left_offline_or_for_a_student_runs_alone_and_so_does_the_script(tmp_path):
    programs = {}
    for path in NOTEBOOKS:
        code, solutions = cells(path), cells(path, tag="solution")
        programs[f"{path.stem}_offline"] = [c for c in code if not publishing.needs_weights(c)]
        programs[f"{path.stem}_student"] = [c for c in code if c not in solutions]
        programs[f"{path.stem}_script"] = cells(path, tag="script")
    assert not undefined_names(tmp_path, programs)


@each(NOTEBOOKS)
def test_stored_outputs_are_from_one_clean_run(path):
    code = cells(path)
    # nbval compares nothing in a cell that has no count.
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    for cell in code:
        assert not {"nbval-skip", "raises-exception"} & set(cell.metadata.get("tags", []))
        for output in cell.outputs:
            assert output.output_type != "error"
            assert output.get("name") != "stderr"
            text = output.get("text", "") + output.get("data", {}).get("text/plain", "")
            assert not LOCAL_PATH.search(text)
            assert not re.search("[\r\b]|WARNING:", text)
            if "image/png" in output.get("data", {}):
                assert cell.metadata["mystnb"]["image"]["alt"]


@each(CHAPTERS)
def test_three_solutions_are_folded_and_give_nothing_away(path):
    solutions = cells(path, tag="solution")
    assert [cell.source.partition("\n")[0] for cell in solutions] == ["# Solution"] * 3
    for cell in solutions:
        assert "hide-cell" in cell.metadata.tags and cell.metadata.jupyter.source_hidden


@each(CHAPTERS)
def test_each_exercise_has_a_check_an_answer_cell_and_an_explanation(path):
    assert [cell.source for cell in cells(path, tag="answer")] == ["# Your answer"] * 3
    parts = [cells(path, tag="exercise-check"), cells(path, tag="solution")]
    rows = zip(*parts, cells(path, "markdown", "solution"), strict=True)
    for number, (check, solution, prose) in enumerate(rows, 1):
        assert f"def check_{number}(" in check.source and f"check_{number}(" in solution.source
        assert prose.source.startswith("<details>")
    assert sum(c.source.count("<summary>Answer</summary>") for c in cells(path, "markdown")) == 5


@each(CHAPTERS)
def test_the_script_takes_only_data_and_plots_from_the_package(path):
    (script,) = cells(path, tag="script")
    allowed = {"datasets", "text", "plots", "playground"}
    if path.stem == "your_own_data":  # These are its subject.
        allowed |= {"tasks", "saving", "export"}
    for node in ast.walk(ast.parse(script.source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("cnnbook"):
            parts = node.module.split(".")[1:2] or [alias.name for alias in node.names]
            assert set(parts) <= allowed
