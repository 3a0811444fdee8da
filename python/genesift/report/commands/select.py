"""The report of `select` and `merge`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain

from genesift.errors import counted
from genesift.matrix import Survival
from genesift.report import methods
from genesift.report.commands import describe, gene_sets, select_chance, select_genes, select_sets
from genesift.report.content import Chart, Report, Table
from genesift.report.plotting.design import is_joined, pca_by_design
from genesift.selection import SELECTORS
from genesift.selection.result import Selection

_MAX_MARKERS = 500
_TITLES = {
    "genes": "Genes",
    "markers": "The top markers of each class",
    "gene_sets": "Gene sets",
    "sets": "Best sets of genes",
    "modules": "Pairs that act together",
    "sam_delta": "SAM's Δ table",
}


@describe.register
def report(result: Selection) -> Report:
    """The genes that were found, the samples, and the scores against chance."""
    tables = result.tables()
    if len(result.markers):
        each = _MAX_MARKERS // result.labels.nunique()
        tables["markers"] = tables["markers"].query(f"rank <= {each}")
    return Report(
        title="Gene selection",
        charts=list(_charts(result)),
        tables=[
            Table(name, title, tables[name])
            for name, title in _TITLES.items()
            if len(tables.get(name, ()))
        ],
        methods=_methods(result),
        numbered={"set": select_sets.numbered(result)},
    )


def _charts(result: Selection) -> Iterator[Chart]:
    figures = [select_genes.charts(result), select_sets.charts(result)]
    # A heat map shows nothing of genes that matter only together.
    is_led_by_set = "partners" in result.genes and result.genes["partners"].iloc[0]
    yield from chain(*(reversed(figures) if is_led_by_set else figures))
    if result.gene_sets is not None:
        yield from gene_sets.ranking_charts(result.gene_sets)
    values, design = result.variable_values, result.design
    if len(values) > 2:
        some = f", in {len(values):,} evenly spaced samples" * (len(values) < len(design.samples))
        yield Chart(
            "pca",
            "The samples' principal components",
            f"From the {counted(values.shape[1], 'most variable gene')}{some}"
            f"{', before any adjustment' * bool(design.terms or design.blocks is not None)}. "
            "The outcome played no part in choosing them."
            + " Lines join paired samples."
            * is_joined(design),
            partial(pca_by_design, values=values, design=design),
        )
    yield from select_chance.charts(result)


def _methods(result: Selection) -> str:
    used, design = result.parameters, result.design
    is_survival = isinstance(design.measure, Survival)
    selector = SELECTORS[used["method"]]
    is_one_test = selector is SELECTORS["moderated"]
    cox = f"the score test of a Cox model ({methods.COX})"
    return methods.paragraph(
        methods.preprocessing(used),
        methods.design(design),
        f"{counted(len(result.genes), 'gene was', 'genes were')} ranked by "
        f"{cox if is_one_test and is_survival else selector.description}.",
        *_search_sentences(result),
        f"False discovery rates (q-values) came from the p-values ({methods.BENJAMINI})."
        if is_one_test
        else select_sets.significance(result)
        if "lists" in used
        else _permutation_sentence(result),
        f"Fold changes and p-values are those of {SELECTORS['moderated'].description}."
        if not is_one_test and not is_survival
        else None,
        f"Hazard ratios and p-values are those of {cox}." * (is_survival and not is_one_test),
        "For its markers, each class was compared with the mean of the others."
        * bool(len(result.markers)),
        gene_sets.RANKING_METHOD * (result.gene_sets is not None),
    )


def _search_sentences(result: Selection) -> Iterator[str]:
    used = result.parameters
    if "states" in used:
        yield f"Each gene was cut into {methods.STATES[used['states']]}."
        if result.design.measure:
            cut = (
                "martingale residual" if isinstance(result.design.measure, Survival) else "outcome"
            )
            yield f"The {cut} was cut into {len(result.design.classes.names)} ordered classes."
    if "module_draws" in used:
        yield (
            f"Each of {used['draws']:,} random sets of {used['draw_size']} genes was reduced by "
            "backward elimination, and a gene's score is the share of its sets that returned it. "
            f"Pairs that return together were sought in {used['module_draws']:,} further draws "
            "among the leading genes."
        )
    if "s0" in used:
        yield f"SAM's s₀ was {used['s0']:.4g}."


def _permutation_sentence(result: Selection) -> str:
    design, count = result.design, result.parameters.get("permutations")
    if not count:
        return "Significance was not tested."
    within = ", among samples that are alike in the design's other terms" * bool(
        design.strata.any()
    )
    return (
        f"False discovery rates (q-values){' and family-wise p-values' * bool(len(result.sets))} "
        f"came from {counted(count, 'permutation')} of the "
        f"{'outcome' if design.measure else 'class labels'}{within}."
    )
