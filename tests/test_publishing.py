import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import nbformat
import pytest

from cnnbook import publishing
from cnnbook.cli import main

ROOT = Path(__file__).parents[1]
POSIX_ONLY = pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without asking it")


def tiny_book(directory, code, prose="# Title"):
    cells = [nbformat.v4.new_markdown_cell(prose), nbformat.v4.new_code_cell(code)]
    language = {"language_info": {"name": "python"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=language), directory / "page.ipynb"
    )
    (directory / "_toc.yml").write_text("format: jb-book\nroot: page\n")
    (directory / "_config.yml").write_text("execute:\n  execute_notebooks: 'off'\n")
    return directory / "page.ipynb"


def test_init_restores_missing_files_and_keeps_edited_ones(tmp_path, capsys):
    assert main(["init", str(tmp_path)]) == 0
    (tmp_path / "book/intro.md").write_text("my notes")
    (tmp_path / "_toc.yml").unlink()
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / "book/intro.md").read_text() == "my notes"
    assert (tmp_path / "_toc.yml").read_bytes() == (ROOT / "_toc.yml").read_bytes()
    assert capsys.readouterr().err == f"Kept your own {tmp_path / 'book/intro.md'}\n"


def test_mistakes_get_a_message(tmp_path, capsys):
    assert main(["build", str(tmp_path)]) == 1
    assert "cnnbook init" in capsys.readouterr().err
    assert main(["run", str(ROOT), "frist_cnn"]) == 1
    assert "Choose from: first_cnn, keras_apis" in capsys.readouterr().err


@pytest.mark.slow
def test_build_executes_and_renders(tmp_path, capfd):
    tiny_book(tmp_path, "print(1234 * 5678)")
    assert main(["build", str(tmp_path), "--execute"]) == 0
    assert "7006652" in (tmp_path / "_build/html/page.html").read_text(encoding="utf-8")
    assert not capfd.readouterr().err


@pytest.mark.slow
def test_a_warning_fails_the_build_every_time(tmp_path):
    tiny_book(tmp_path, "1", prose="# Title\n[a link](nowhere.md)")
    for _ in range(2):
        with pytest.raises(ValueError, match="nowhere") as error:
            publishing.build(tmp_path)
        assert "\x1b" not in str(error.value)


@pytest.mark.slow
@pytest.mark.parametrize("code", ["print('so far'); assert False", "import os; os._exit(1)"])
def test_a_failed_run_leaves_the_notebook(tmp_path, code):
    page = tiny_book(tmp_path, code)
    before = page.read_bytes()
    with pytest.raises(ValueError, match="left as it was"):
        publishing.execute(page)
    assert page.read_bytes() == before


@pytest.mark.slow
def test_an_edit_during_a_run_is_kept(tmp_path):
    page = tiny_book(tmp_path, "open('page.ipynb', 'wb', buffering=0).write(b'edited')")
    with pytest.raises(ValueError, match="edited while it ran"):
        publishing.execute(page)
    assert page.read_text() == "edited"


@pytest.mark.slow
@POSIX_ONLY
@pytest.mark.parametrize(
    ("number", "said"), [(signal.SIGINT, b"cnnbook: interrupted\n"), (signal.SIGTERM, b"")]
)
def test_a_stopped_run_leaves_the_notebook_and_no_kernel(tmp_path, number, said):
    code = "import os, time; print(os.getpid(), file=open('pid', 'w')); os.rename('pid', 'started')"
    page = tiny_book(tmp_path, f"{code}; time.sleep(600)")
    before = page.read_bytes()
    process = subprocess.Popen(
        [sys.executable, "-m", "cnnbook", "run", tmp_path],
        stderr=subprocess.PIPE,
        # A test suite that runs in the background has Ctrl-C turned off, and would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not (tmp_path / "started").exists():
        time.sleep(0.1)
    process.send_signal(number)
    assert (process.communicate()[1], process.returncode) == (said, 128 + number)
    assert page.read_bytes() == before
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "started").read_text()), 0)


@POSIX_ONLY
def test_a_command_that_is_terminated_leaves_no_draft(tmp_path):
    code = (
        "import os, pathlib; from cnnbook import cli;"
        "pathlib.Path.write_bytes = lambda *_: os.kill(os.getpid(), 15); cli.main(['init', 'mine'])"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 143
    assert list((tmp_path / "mine").iterdir()) == []


@pytest.mark.parametrize("command", ["run", "build"])
@pytest.mark.parametrize("contents", ["root: [a", "", "- a list", "format: what\nroot: a"])
def test_a_broken_table_of_contents_gets_one_line(tmp_path, capsys, command, contents):
    (tmp_path / "_toc.yml").write_text(contents)
    assert main([command, str(tmp_path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "_toc.yml is not a valid table of contents" in line


def test_a_students_copy_has_every_exercise_and_no_solution(tmp_path):
    assert main(["init", str(tmp_path), "--student"]) == 0
    for ours, theirs in zip(*map(publishing.notebooks, [ROOT, tmp_path]), strict=True):
        whole, copy = nbformat.read(ours, 4), nbformat.read(theirs, 4)
        nbformat.validate(copy)
        kept = [cell for cell in whole.cells if "solution" not in cell.metadata.get("tags", [])]
        assert [cell.id for cell in copy.cells] == [cell.id for cell in kept]
        text = "\n".join(cell.source for cell in copy.cells)
        assert not re.search("# Solution|<summary>(Answer|Solution)", text)
        assert text.count("**5. ") == sum(cell.source.count("**5. ") for cell in kept)


@pytest.mark.slow
def test_the_wheel_carries_the_book_and_the_data(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (built,) = tmp_path.glob("*.whl")
    assert built.stat().st_size < 80_000_000
    with zipfile.ZipFile(built) as wheel:
        wheel.extractall(tmp_path / "site")
        assert "cnnbook/tasks/classification/report/page.html" in wheel.namelist()
    code = (
        "from cnnbook import cli, datasets; assert 'site' in cli.__file__;"
        "datasets.mnist(); datasets.movie_reviews(); cli.main(['init', 'mine'])"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    copied = [page.read_bytes() for page in publishing.notebooks(tmp_path / "mine")]
    assert copied == [page.read_bytes() for page in publishing.notebooks(ROOT)]


def test_a_page_that_is_listed_and_missing_is_named(tmp_path, capsys):
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: lost\n")
    assert main(["run", str(tmp_path)]) == 1
    assert "lists 'lost'" in capsys.readouterr().err


def offline_run(folder, *command, **switches):
    switches |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(folder)}
    options = {"cwd": folder, "env": os.environ | switches, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, "-m", *command], **options)


def book_that_needs_weights(folder):
    notebook = nbformat.read(page := tiny_book(folder, "x = 6"), 4)
    stored = nbformat.v4.new_output("stream", text="a cat\n")
    tags = {"tags": ["needs-weights"]}
    notebook.cells += [
        nbformat.v4.new_code_cell("1 / 0", metadata=tags, outputs=[stored], execution_count=2),
        nbformat.v4.new_code_cell("print(7 * x)"),
    ]
    notebook.metadata["weights"] = ["resnet18"]
    nbformat.write(notebook, page)
    return page


@pytest.mark.slow
def test_offline_a_run_skips_only_the_cells_that_need_weights(tmp_path):
    page = book_that_needs_weights(tmp_path)
    result = offline_run(tmp_path, "cnnbook", "run", ".")
    assert result.returncode == 0 and "could not be downloaded" in result.stderr
    cells = nbformat.read(page, 4).cells[1:]
    assert [cell.execution_count for cell in cells] == [1, 2, 3]
    assert [(cell.source, cell.outputs[0].text) for cell in cells[1:]] == [
        ("1 / 0", "a cat\n"),
        ("print(7 * x)", "42\n"),
    ]


@pytest.mark.slow
def test_a_run_goes_on_past_a_failure_and_sums_up_without_colour(tmp_path, capsys):
    later = tiny_book(tmp_path, "print('later')").rename(tmp_path / "later.ipynb")
    tiny_book(tmp_path, "1 / 0")
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: page\nchapters:\n- file: later\n")
    assert main(["run", str(tmp_path)]) == 1
    said = capsys.readouterr().err
    assert "ZeroDivisionError" in said and "\x1b" not in said
    assert said.endswith("cnnbook: 1 of 2 failed: page\n")
    assert nbformat.read(later, 4).cells[1].outputs[0].text == "later\n"


@pytest.mark.parametrize(
    "address", ["cnnbook", "https://example.org/a/b", 'https://github.com/a/"']
)
def test_an_address_that_is_not_a_repository_is_refused(tmp_path, capsys, address):
    assert main(["build", str(tmp_path), "--repository", address]) == 1
    assert "github.com/OWNER/NAME" in capsys.readouterr().err


@pytest.mark.parametrize("path", publishing.notebooks(ROOT), ids=lambda path: path.stem)
def test_a_published_notebook_installs_from_its_repository_and_links_to_it(path, monkeypatch):
    repository = publishing.Repository("https://github.com/ann/book.git", "v1")
    text = repository.fill_in(path.read_text("utf-8"), path.relative_to(ROOT).as_posix())
    cells = nbformat.reads(text, 4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert not re.findall(r"\]\((?!https?:|#)[^)]*\.(?:md|ipynb|png)", prose)
    for target in re.findall(r"github\.com/ann/book/(?:blob|raw)/v1/([^)#]*)", prose):
        assert (ROOT / target).is_file()

    calls = []
    monkeypatch.setitem(sys.modules, "cnnbook", None)  # so that importing it fails
    monkeypatch.setattr(subprocess, "check_call", calls.append)
    with pytest.raises(ModuleNotFoundError):
        exec(next(cell.source for cell in cells if cell.cell_type == "code"), {})
    ((*command, wanted),) = calls
    assert command[:4] == [sys.executable, "-m", "pip", "install"]
    assert re.fullmatch(r"cnnbook(\[\w+\])? @ https://github.com/ann/book/archive/v1.zip", wanted)


@pytest.mark.slow
def test_the_buttons_come_only_with_an_address(tmp_path):
    page = tiny_book(tmp_path, "1", prose="# Title\n[itself](page.ipynb)")
    shutil.copy(ROOT / "_config.yml", tmp_path)
    (tmp_path / "book/_static").mkdir(parents=True)
    html, copy = tmp_path / "_build/html/page.html", tmp_path / "_build/html/_sources/page.ipynb"
    assert main(["build", str(tmp_path), "--repository", "https://github.com/ann/book"]) == 0
    for address in [
        "https://colab.research.google.com/github/ann/book/blob/notebooks/page.ipynb",
        "https://github.com/ann/book/blob/main/page.ipynb",
        "https://github.com/ann/book/edit/main/page.ipynb",
    ]:
        assert f'href="{address}"' in html.read_text("utf-8")
    assert "github.com/ann/book/blob/main/page.ipynb" in copy.read_text("utf-8")
    assert main(["build", str(tmp_path)]) == 0
    assert not re.search("colab|github", html.read_text("utf-8"), re.I)
    assert copy.read_text("utf-8") == page.read_text("utf-8")
