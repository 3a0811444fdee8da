"""Imports go one way, and the commands have the defaults of the Python calls."""

import ast
import inspect
import pkgutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import genesift
from genesift.cli import genesift as commands

PACKAGE = Path(genesift.__file__).parent
LAYERS = [
    "_core __version__ errors",
    "notes",
    "result",
    "_options",
    "_runtime",
    "matrix",
    "_stats",
    "io",
    "preprocess",
    "annotation",
    "pairs mixture qt kmeans motif pbs inspection",
    "selection",
    "_classifiers",
    "validation",
    "classify",
    "estimators report",
    "cli",
    "__init__ __main__",
]
"""A part imports only from itself and from earlier lines."""
LAYER = {part: number for number, line in enumerate(LAYERS) for part in line.split()}
DRAWING = {"figures", "plot", "save_report", "_repr_html_"}


def imports(node, function=None):
    """Each name that is imported from genesift, with the function that imports it, if any."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        assert not getattr(node, "level", 0), "a relative import"
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for name in (prefix + alias.name for alias in node.names):
            if name.startswith("genesift."):
                yield name.removeprefix("genesift."), function
    for child in ast.iter_child_nodes(node):
        yield from imports(child, node.name if isinstance(node, ast.FunctionDef) else function)


def part_of(name):
    return name.partition(".")[0]


@pytest.fixture(scope="module")
def links():
    """Each module, name and function, but for the calls by which a result draws itself."""
    return [
        (".".join(path.relative_to(PACKAGE).with_suffix("").parts), name, function)
        for path in PACKAGE.rglob("*.py")
        for name, function in imports(ast.parse(path.read_text("utf-8")))
        if not (function in DRAWING and part_of(name) == "report")
    ]


def test_a_part_imports_only_from_earlier_layers(links):
    parts = {(module, part_of(module), part_of(name)) for module, name, _ in links}
    assert [link for link in parts if link[1] != link[2] and LAYER[link[1]] <= LAYER[link[2]]] == []


def test_only_the_command_line_imports_inside_a_function(links):
    assert [link for link in links if link[2] and part_of(link[0]) != "cli"] == []


def test_no_private_name_is_imported_from_a_module(links):
    private = {name for _, name, _ in links if "._" in name}
    assert private <= {"_core.__version__"}


def test_the_options_need_only_the_standard_library(links):
    assert [link for link in links if link[0] == "_options"] == []


def test_the_packages_load_on_first_use():
    script = (
        "import sys, genesift as gs\n"
        "assert 'genesift.pbs' not in sys.modules\n"
        "gs.pbs.read_stats, gs.qt.Clusters, gs.io.labels.read_class_vector, gs.notes.Note\n"
        "import io; from genesift import *\n"
        "assert io.__name__ == 'io' and select_genes"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("words", "call"),
    [
        ("select", "select_genes"),
        ("pairs", "find_pairs"),
        ("validate", "validate"),
        ("train", "train_classifier"),
        ("discover", "discover_classes"),
        ("qt", "qt_clusters"),
        ("neighbors", "find_neighbors"),
        ("kmeans", "kmeans_clusters"),
        ("motif", "find_motifs"),
        ("pbs train", "train_pbs_code"),
    ],
)
def test_a_command_has_the_defaults_of_its_call(words, call):
    command = commands
    for word in words.split():
        command = command.get_command(None, word)
    given = command.make_context(words, [], resilient_parsing=True).params
    keywords = inspect.signature(pkgutil.resolve_name(f"genesift.{call}")).parameters
    # An unset option leaves the default to the call, and None there leaves it to the method.
    shared = [
        name
        for name in given.keys() & keywords.keys()
        if keywords[name].default not in (inspect.Parameter.empty, None)
        and given[name] not in (None, ())
    ]
    assert shared
    for name in shared:
        # An option that takes a list gives even one value as a list.
        assert np.ravel(given[name]).tolist() == np.ravel(keywords[name].default).tolist(), name
