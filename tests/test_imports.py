"""What imports what, and what importing does."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from cnnbook.files.formats import FORMATS

PACKAGE = Path(__file__).parents[1] / "cnnbook"
# These come after all that the chapters import. Each may import only itself and what is before it.
LATER = ["files", "saving", "tasks", "publishing", "export", "playground", "cli", "__main__"]
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def part_of(module):
    return module.partition(".")[2].partition(".")[0]


def rank(module):
    return LATER.index(part_of(module)) + 1 if part_of(module) in LATER else 0


def imported(source):
    """Name the package's modules that some code imports, inside functions too."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "Write imports in full."
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                names.add(inner if inner in MODULES else node.module)
    return names & MODULES.keys()


@pytest.fixture(scope="module")
def graph():
    return {name: imported(path.read_text(encoding="utf-8")) for name, path in MODULES.items()}


def test_every_form_of_import_is_seen():
    source = """
import cnnbook.text.tokens, numpy
from cnnbook import errors
def f():
    from cnnbook.files.dataset import Dataset
"""
    assert imported(source) == {"cnnbook.text.tokens", "cnnbook.errors", "cnnbook.files.dataset"}


def test_imports_go_one_way(graph):
    pairs = [(name, other) for name in graph for other in graph[name]]
    assert not [(name, other) for name, other in pairs if rank(other) > rank(name)]
    used_by_builders = {part_of(other) for name, other in pairs if part_of(name) == "models"}
    assert not used_by_builders & {"training", "plots"}


def test_no_files_import_each_other_in_a_circle(graph):
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_a_format_knows_no_other(graph):
    formats = {name for name in graph if name.startswith("cnnbook.files.formats.")}
    assert len(formats) == len(FORMATS)
    assert not [name for name in formats if graph[name] & {*formats, "cnnbook.files.formats"}]


def test_reading_a_users_files_imports_no_tensorflow():
    names = [name for name in MODULES if part_of(name) == "files"]
    names += ["cnnbook.tasks.predict", "cnnbook.tasks.pictures", "cnnbook.tasks.train"]
    code = f"import sys, {', '.join(names)}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert names[0] in modules and not {"keras", "tensorflow"} & set(modules)


WHAT_IMPORTING_CHANGES = """
import csv, importlib, inspect, os, sys, warnings
import cnnbook
import keras, matplotlib, PIL.Image, PIL.ImageFile, tensorflow as tf

def state():
    owners = [PIL.Image, PIL.ImageFile, keras.layers, keras.ops, keras.saving, tf.nn]
    classes = [keras.Model, keras.Sequential, *filter(inspect.isclass, vars(keras.layers).values())]
    owners += {base for each in classes for base in each.__mro__}
    found = {f"{each}.{name}": id(value) for each in owners for name, value in vars(each).items()}
    settings = {name: str(value) for name, value in dict.items(matplotlib.rcParams)}
    return found | settings | {"csv": csv.field_size_limit(), "formats": list(PIL.Image.OPEN)}

PIL.Image.init()
before = state()
for name in sys.argv[1:]:
    importlib.import_module(name)
print([name for name, value in state().items() if before.get(name) != value])
cnnbook.setup()
print(any("convolution_op" in name for name, value in state().items() if before.get(name) != value))
"""


@pytest.mark.slow
def test_only_setup_changes_other_libraries():
    names = [name for name in MODULES if name != "cnnbook.__main__"]
    command = [sys.executable, "-c", WHAT_IMPORTING_CHANGES, *names]
    assert subprocess.check_output(command, text=True).splitlines() == ["[]", "True"]
