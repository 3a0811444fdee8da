"""What each kind of result shows. A module is imported only when its report is wanted."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from genesift.errors import OptionError

if TYPE_CHECKING:
    from genesift.report.content import Report
    from genesift.result import Result

_MODULES = {
    "Inspection": "inspect",
    "Selection": "select",
    "PairsResult": "pairs",
    "Validation": "validate",
    "Model": "train",
    "Predictions": "predict",
    "Discovery": "discover",
    "MixtureFit": "mixture",
    "Clusters": "qt",
    "KMeansResult": "kmeans",
    "Neighbors": "neighbors",
    "MotifResult": "motif",
}


def has_report(result: Result) -> bool:
    """Whether the result has anything to show; a shard's counts have not."""
    return type(result).__name__ in _MODULES


def report_of(result: Result) -> Report:
    """The result's figures, tables and methods."""
    kind = type(result).__name__
    if not has_report(result):
        raise OptionError(f"A {kind} has no figures or report.")
    report: Report = import_module(f"{__name__}.{_MODULES[kind]}").report(result)
    return report
