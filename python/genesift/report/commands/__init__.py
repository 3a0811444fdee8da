"""What each kind of result shows. Each module here registers one function with `describe`."""

from functools import singledispatch
from importlib import import_module

from genesift.errors import OptionError
from genesift.report.content import Report

_HOMES = {
    "inspect": "genesift.inspection",
    "select": "genesift.selection.result",
    "pairs": "genesift.pairs",
    "validate": "genesift.validation",
    "train": "genesift.classify",
    "predict": "genesift.classify",
    "discover": "genesift.mixture",
    "mixture": "genesift.mixture",
    "qt": "genesift.qt",
    "neighbors": "genesift.qt",
    "kmeans": "genesift.kmeans",
    "motif": "genesift.motif",
}
"""Where each module's result is defined, so that one report does not import every method."""


@singledispatch
def describe(result: object) -> Report | None:
    """Dispatches among the modules that `find_report` has loaded."""
    return None


def find_report(result: object) -> Report | None:
    """The result's figures, tables and methods, if it has any; a shard's counts have none."""
    for name, home in _HOMES.items():
        if any(kind.__module__.startswith(home) for kind in type(result).__mro__):
            import_module(f"{__name__}.{name}")
    return describe(result)


def report_of(result: object) -> Report:
    """As `find_report`, for a caller that needs one."""
    if report := find_report(result):
        return report
    raise OptionError(f"A {type(result).__name__} has no figures or report.")
