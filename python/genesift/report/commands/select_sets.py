"""What the report of `select` says about the pairs and triples of the default method."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from genesift._stats.significance import P_LEVEL
from genesift.errors import and_list, counted
from genesift.report import methods
from genesift.report.content import Chart, Numbered
from genesift.report.plotting.design import outcome_groups
from genesift.report.plotting.sets import MAX_SETS, caption, draw_sets
from genesift.report.plotting.sheet import Sheet
from genesift.selection.result import Selection

_GAIN = (
    "A set's gain is the likelihood-ratio statistic G² of the classes against its joint states, "
    "less the largest sum of the G² of one of its genes and that of the others."
)
_LISTS = {
    "states": "the G² of the classes against its states",
    "pair": "its best gain in a pair",
    "triple": "its best gain in a triple",
}


def charts(result: Selection) -> Iterator[Chart]:
    """The significant sets, if there are any."""
    if sets := result.cut_sets[:MAX_SETS]:
        ranks, significant = range(1, len(sets) + 1), (result.sets["p_value"] <= P_LEVEL).sum()
        yield Chart(
            "sets",
            "The significant pairs and triples",
            caption(sets, ranks, int(significant)),
            partial(_draw, result, ranks=ranks),
        )


def numbered(result: Selection) -> Numbered:
    """Each significant set alone."""
    return Numbered(len(result.cut_sets), lambda sheet, rank: _draw(result, sheet, [rank]))


def significance(result: Selection) -> str:
    """The lists that ran, and how they were joined."""
    used = result.parameters
    by_mean = f"false discovery rates (q-values) from its p-values ({methods.BENJAMINI})"
    if not (lists := used["lists"][1:]):
        return f"Only the test of one gene at a time was run, with {by_mean}."
    counts = {"single genes": used["state_permutations"], "sets": used["permutations"]}
    shuffles = [f"{counted(n, 'permutation')} for {what}" for what, n in counts.items() if n]
    has_halves = "pair" in lists and used["states"] not in ("given", "median")
    return methods.paragraph(
        f"One list of genes came from the test of one gene at a time, with {by_mean}.",
        f"Further lists scored each gene by {and_list(_LISTS[name] for name in lists)}.",
        _GAIN * ("pair" in lists),
        "Sets were also sought with each gene split at its median." * has_halves,
        f"Their q-values came from {and_list(shuffles)}"
        f"{', among samples alike in the other terms' * bool(result.design.strata.any())}, with "
        "an exponential tail fitted to the highest scores.",
        "Each list was given a fixed share of the false discovery rate, and a gene's q-value is "
        "the least of its lists' q-values over their shares.",
    )


def _draw(result: Selection, sheet: Sheet, ranks: Iterable[int]) -> None:
    sets = []
    for rank in ranks:
        row, found = result.sets.iloc[rank - 1], result.cut_sets[rank - 1]
        values = found.values.set_axis(result.names_of(found.values.columns), axis=1)
        title = f"{rank}. Gain {row['score']:.1f}, p = {row['p_value']:.2g}"
        sets.append((title, found._replace(values=values)))
    draw_sets(sheet, sets, outcome_groups(result.design))
