"""Imports follow the flow of data, and the commands offer what the Python calls do."""

import ast
import inspect
import pkgutil
from pathlib import Path

import pytest

import genesift
from genesift.cli import genesift as commands

PACKAGE = Path(genesift.__file__).parent
OUTER = {"__main__": 5, "cli": 4, "report": 3, "inspection": 2, "io": 2}
"""The layers above the methods, which are the other packages. Single modules are the foundation."""

ENTRY_POINTS = {
    "result": {"report", "io"},  # plot, save_report
    "motif.result": {"report"},  # plot
    "classify.model": {"io"},  # save, load_classifier
    "pbs": {"io"},  # the readers of its arguments
    "pbs.code": {"io"},  # save, load_pbs_code, encode_file, decode_file
    "selection.resume": {"io"},  # checkpoint=
    "selection.shards": {"io"},  # count_shard, merge_shards
}
"""The modules that hand a user's call on to a layer above them."""


def layer(part):
    return OUTER.get(part, int((PACKAGE / part / "__init__.py").exists()))


def imports(node):
    """The full names imported under a node, but for those that only annotations need."""
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


@pytest.fixture(scope="module")
def links():
    """Each module, with each name that it imports from genesift."""
    return [
        (".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"), name)
        for path in PACKAGE.rglob("*.py")
        for full_name in imports(ast.parse(path.read_text("utf-8")))
        if (name := full_name.removeprefix("genesift.")) != full_name
    ]


def test_only_the_entry_points_import_from_a_layer_above(links):
    upward = {}
    for module, name in links:
        if layer(target := name.partition(".")[0]) > layer(module.partition(".")[0]):
            upward.setdefault(module, set()).add(target)
    assert upward == ENTRY_POINTS


def test_no_private_name_is_imported(links):
    private = {name for _, name in links if name.rpartition(".")[2].startswith("_")}
    assert private <= {"_core", "__version__", "_core.__version__"}


@pytest.mark.parametrize(
    ("command", "option", "choices"),
    [
        ("select", "method", "selection:METHODS"),
        ("select", "states", "states:SCHEMES"),
        ("select", "transform", "preprocess:TRANSFORMS"),
        ("select", "merge_repeats", "repeats:MERGE_RULES"),
        ("select", "cls_rule", "io.cls:CLS_RULES"),
        ("train", "classifier", "classify.rules:RULES"),
        ("discover", "init", "mixture.problem:INITS"),
        ("qt", "rule", "qt.clustering:RULES"),
        ("qt", "similarity", "qt.rows:SIMILARITIES"),
    ],
)
def test_a_command_offers_the_methods_choices(command, option, choices):
    [offered] = (p.type for p in commands.get_command(None, command).params if p.name == option)
    assert set(offered.choices) == set(pkgutil.resolve_name(f"genesift.{choices}"))


@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("select", "select_genes"),
        ("pairs", "find_pairs"),
        ("train", "train_classifier"),
        ("discover", "discover_classes"),
        ("qt", "qt_clusters"),
        ("neighbors", "qt.find_neighbors"),
        ("kmeans", "kmeans_clusters"),
    ],
)
def test_a_command_has_the_defaults_of_its_call(command, call):
    keywords = inspect.signature(pkgutil.resolve_name(f"genesift.{call}")).parameters
    given = commands.get_command(None, command).make_context(command, [], resilient_parsing=True)
    shared = [
        name
        for name in given.params.keys() & keywords.keys()
        if keywords[name].default is not inspect.Parameter.empty
    ]
    assert len(shared) > 3
    assert {name: given.params[name] for name in shared} == {
        name: keywords[name].default for name in shared
    }
