"""The report of `validate`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from genesift.errors import and_list, counted
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.accuracy import MAX_CURVES, confusion, roc_line, roc_panels
from genesift.report.plotting.labels import LINE, key, label, name_axis, width_of
from genesift.report.plotting.sheet import GREY, INK, Sheet, colour, marker
from genesift.selection import SELECTORS
from genesift.validation import Validation

_NAMES = {
    "gpas": "GPAS",
    "t": "t-test",
    "s2n": "Signal-to-noise",
    "sam": "SAM",
    "correlation": "Correlation",
    "pairs": "Pairs",
    "random": "Random genes",
    "lda": "LDA",
    "moderated": "Moderated t",
    "auto": "Automatic",
    "dlda": "DLDA",
    "golub": "Weighted voting",
    "cells": "Cell vote",
    "mixture": "Mixture",
}
_STABLE_GENES = 15


@describe.register
def report(result: Validation) -> Report:
    """Errors, and then the best row in detail."""
    used = result.parameters
    return Report(
        title="Validation",
        charts=charts(result),
        tables=tables(result),
        methods=cross_validation(used, used["methods"], used["classifiers"], used["top"]),
    )


def charts(result: Validation) -> list[Chart]:
    """The four figures, which a model's report shows too."""
    [best] = result.summary.sort_values("error", kind="stable").head(1).to_dict("records")
    setting = f"{_name(best['classifier'])} on {counted(best['genes'], 'gene')}"
    splits, classes = counted(result.parameters["turns"], "split"), result.parameters["classes"]
    return [
        Chart(
            "error",
            "Cross-validated error",
            f"The mean of {splits}, with 95% intervals. A useful method errs less than both "
            "baselines: as many random genes, and always calling the largest class.",
            partial(_errors, result),
        ),
        Chart(
            "roc",
            "ROC curves",
            f"{setting}, with the held-out calls of all splits pooled."
            + f" The first {MAX_CURVES} classes are shown." * (len(classes) > MAX_CURVES),
            partial(_roc, result, best),
        ),
        Chart(
            "confusion",
            "Confusion matrix",
            f"{_name(best['method'])} with {setting}. Numbers are held-out calls over all "
            "splits, so a sample may count more than once.",
            partial(
                confusion, cells=_like(result.confusion, best, "method", "classifier", "genes")
            ),
        ),
        Chart(
            "stability",
            "Gene stability",
            f"The genes most often among the top {best['genes']:,}, in {splits}.",
            partial(_stability, result, best),
        ),
    ]


def tables(result: Validation) -> list[Table]:
    """The tables worth reading on a page."""
    return [
        Table("summary", "Errors", result.summary),
        Table("yardsticks", "Baselines", result.yardsticks),
        Table("stability", "Gene stability", result.stability),
    ]


def gene_choice(method: str) -> str:
    """What a methods paragraph says that genes were chosen by."""
    described = {str(name): selector.description for name, selector in SELECTORS.items()}
    return described.get(method, "their weight in LDA (with forward selection, for under 500)")


def _name(option: str) -> str:
    return _NAMES.get(option, option)


def _look(result: Validation, method: str) -> dict[str, Any]:
    if method == "random":
        return {"color": GREY, "marker": "o", "mfc": "white"}
    number = result.parameters["methods"].index(method)
    return {"color": colour(number), "marker": marker(number)}


def _like(table: pd.DataFrame, row: Mapping[Any, Any], *columns: str) -> pd.DataFrame:
    return table[np.logical_and.reduce([table[name] == row[name] for name in columns])]


def _errors(result: Validation, sheet: Sheet) -> None:
    rows = pd.concat([result.summary, result.yardsticks.query("method == 'random'")])
    majority = 100 * result.summary["majority_error"].iloc[0]
    tops, chosen_by = np.unique(rows["genes"]), rows["method"].unique()
    by_classifier = list(rows.groupby("classifier", sort=False))
    width = np.clip(0.16 * len(tops) * (len(chosen_by) + 1), 2.8 / len(by_classifier) ** 0.6, 5)
    panels = sheet.grid(len(by_classifier), (width, 2.2), (0.45, 0.75), across=int(6.3 // width))
    ceiling = min(1.08 * max(100 * rows["error_high"].max(), majority), 102)
    shifts = (np.arange(len(chosen_by)) - (len(chosen_by) - 1) / 2) * 0.7 / len(chosen_by)
    entries: dict[str, Any] = {}
    for axes, (classifier, own) in zip(panels, by_classifier, strict=True):
        for method, shift in zip(chosen_by, shifts, strict=True):
            errors, look = own[own["method"] == method], _look(result, method)
            x = np.searchsorted(tops, errors["genes"]) + shift
            low, high = 100 * errors["error_low"], 100 * errors["error_high"]
            axes.vlines(x, low, high, look["color"], linewidth=1)
            marks = axes.plot(x, 100 * errors["error"], linestyle="", clip_on=False, **look)
            entries[_name(method)] = marks[0]
        entries["Largest class"] = axes.axhline(majority, color=INK, linestyle="--", linewidth=0.8)
        axes.set(xlim=(-0.5, len(tops) - 0.5), ylim=(0, ceiling), title=_name(str(classifier)))
        name_axis(axes, "bottom", [f"{top:,}" for top in tops])
        axes.set_xlabel("Number of genes")
        if axes.get_position().x0 == 0:
            axes.set_ylabel("Cross-validated error (%)")
    key(panels[0], entries, width=max(axes.get_position().x1 for axes in panels), above=0.28)


def _roc(result: Validation, best: Mapping[Any, Any], sheet: Sheet) -> None:
    corners = _like(result.roc, best, "classifier", "genes")
    classes = list(corners.groupby("class", sort=False))[:MAX_CURVES]
    panels = roc_panels(sheet, [name for name, _ in classes])
    areas = _like(pd.concat([result.summary, result.yardsticks]), best, "classifier", "genes")
    auc = dict(zip(areas["method"], areas["auc"], strict=True))
    entries = {}
    for axes, (_, curves) in zip(panels, classes, strict=True):
        dashes = cycle(("-", "--", ":", "-."))  # Curves that coincide show through each other.
        for method, curve in curves.groupby("method", sort=False):
            wording = f"{_name(str(method))} ({'mean ' * (len(classes) > 1)}AUC {auc[method]:.2f})"
            paint = _look(result, str(method))["color"]
            entries[wording] = roc_line(axes, curve, linestyle=next(dashes), color=paint)
    key(panels[0], entries, width=max(axes.get_position().x1 for axes in panels), above=0.28)


def _stability(result: Validation, best: Mapping[Any, Any], sheet: Sheet) -> None:
    lists = _like(result.stability, best, "genes").groupby("method", sort=False).head(_STABLE_GENES)
    by_method = list(lists.groupby("method", sort=False))
    names = max(width_of(label(gene, 1.5)) for gene in result.names_of(lists["gene"]))
    depth = max(len(genes) for _, genes in by_method)
    size = 1.3 if len(by_method) > 1 else 2.2, max(depth * LINE * 1.1, 0.4)
    panels = sheet.grid(len(by_method), size, (names + 0.3, 0.75), across=2 + (names < 0.9))
    for axes, (method, genes) in zip(panels, by_method, strict=True):
        paint = _look(result, str(method))["color"]
        axes.hlines(range(len(genes)), 0, 100 * genes["share"], paint, linewidth=6)
        axes.set(xlim=(0, 100), ylim=(depth - 0.4, -0.6), xticks=[0, 50, 100])
        axes.set(title=_name(str(method)), xlabel="Splits chosen (%)")
        name_axis(axes, "left", result.names_of(genes["gene"]), widest=1.5)


def cross_validation(
    used: Mapping[str, Any], selectors: list[str], classifiers: list[str], tops: list[int]
) -> str:
    """The methods paragraph of a validation."""
    if used["scheme"] == "k-fold":
        scheme = f"{used['repeats']:,} repeats of " * (used["repeats"] > 1)
        scheme += f"{used['folds']}-fold cross-validation"
    elif used["scheme"] == "random":
        trained = (
            f"{used['train_share']:.0%} of each class"
            if "train_share" in used
            else methods.class_sizes(used["train_sizes"])
        )
        scheme = f"{counted(used['turns'], 'random split')}, each training on {trained}"
    else:
        scheme = "leave-one-out cross-validation"
    return methods.paragraph(
        methods.preprocessing(used),
        f"Errors in {methods.class_sizes(used['classes'])} were estimated by {scheme}.",
        f"The samples of each of {used['groups']:,} groups were kept on one side of every split."
        if "groups" in used
        else None,
        f"The effects of {and_list(used['adjust'])} were estimated from the training samples "
        "without their classes, and subtracted."
        if "adjust" in used
        else None,
        "In every split, preprocessing, gene selection and fitting used the training samples "
        "alone.",
        f"The top {and_list(tops)} genes were chosen by "
        f"{and_list(map(gene_choice, selectors))}, and samples were "
        f"called by {and_list(methods.CLASSIFIERS.get(name, name) for name in classifiers)}.",
        f"GPAS made {used['draws']:,} draws in each split." if used.get("draws") else None,
        f"The baselines were {counted(used['random_sets'], 'set')} of random genes in each split, "
        "and always calling the largest class. Intervals and tests allow for the samples that "
        f"splits share ({methods.NADEAU}).",
    )
