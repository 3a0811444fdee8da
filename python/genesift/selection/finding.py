"""A selection's outcome in plain sentences, which claim no more than the test could show."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from genesift._options import Q_LEVEL, Method
from genesift._stats.significance import P_LEVEL, benjamini_hochberg
from genesift.errors import and_list, counted, option_name
from genesift.matrix import Design, Survival
from genesift.matrix.confounding import degrees_of_freedom
from genesift.selection.methods import SELECTORS

LEADERS = 3
NO_SIGNAL = "There is no evidence of signal."
MANY_GENES = 10
FEW_SAMPLES = 5
"""With fewer in a class, or twice this for a search, a test misses all but huge differences."""
FEW_DF = 2


def sentences(
    method: Method,
    design: Design,
    genes: pd.DataFrame,
    sets: pd.DataFrame,
    modules: pd.DataFrame,
    permutations: int | None,
) -> Iterator[str]:
    """How many genes are significant and which lead, or what may be made of finding none."""
    total, is_tested = counted(len(genes), "gene"), genes["q_value"].notna().any()
    called = _names(genes)[genes["q_value"] <= Q_LEVEL]
    verb, outcome = _relation(design)
    if is_tested:
        count = f"{len(called):,}" if len(called) else "None"
        yield f"{count} of {total} {verb[len(called) > 1]} {outcome} at q ≤ {Q_LEVEL}."
    else:
        yield f"Ranked {total} by how they {verb[True]} {outcome}, without a test."
    if described := design.describe():
        yield f"The analysis is {described}."
    if not is_tested:
        return
    if len(called):
        leaders = ", ".join(map(str, called.unique()[:LEADERS]))
        yield f"The top {'genes are' if len(called) > 1 else 'gene is'} {leaders}."
    yield from _evidence(genes)
    interactions = list(_interactions(sets, modules))
    yield from interactions
    selector, instead = SELECTORS[method], option_name("method", "moderated")
    is_permuted = "test" not in selector.options
    if is_permuted and design.is_too_small:
        yield (
            f"The design is too small for {option_name('method', method)}: its labels can be "
            f"arranged in only {counted(design.shuffles.labellings, 'way')}. Use {instead}."
        )
    elif len(called) or interactions:
        if not is_permuted and _residual_df(design) <= FEW_DF:
            yield "With so few replicates, chance gives a few genes in up to a third of studies."
    elif is_permuted and (alone := _significant_alone(genes)) > MANY_GENES:
        yield f"Yet {alone:,} pass with {instead}, which has more power here."
    elif is_permuted and (permutations or 0) * Q_LEVEL <= 1:
        yield f"With so few permutations few genes could pass. Raise {option_name('permutations')}."
    elif _samples_to_compare(design) < FEW_SAMPLES * (
        2 if is_permuted and selector.is_search else 1
    ):
        yield "A study this small could show only a very large difference."
    else:
        yield NO_SIGNAL


def gene_sets_sentence(gene_sets: pd.DataFrame) -> str:
    """How many gene sets are significant, and which lead."""
    if gene_sets.empty:
        return "No gene set has the two tested genes that its test needs."
    called = gene_sets["set"][gene_sets["q_value"] <= Q_LEVEL].unique().tolist()
    total = counted(gene_sets["set"].nunique(), "gene set")
    if not called:
        return f"None of {total} has q ≤ {Q_LEVEL}."
    verb = "have" if len(called) > 1 else "has"
    return f"{len(called):,} of {total} {verb} q ≤ {Q_LEVEL}, led by {'; '.join(called[:LEADERS])}."


def _names(genes: pd.DataFrame) -> pd.Series:
    symbols = genes.get("symbol", genes["gene"])
    return symbols.where(symbols != "", genes["gene"])


def _relation(design: Design) -> tuple[tuple[str, str], str]:
    """The verb for one gene and for several, and what follows it."""
    measure, size = design.measure, f"n = {len(design.samples):,}"
    if isinstance(measure, Survival):
        events = counted(int(measure.event.sum()), "event")
        return ("varies", "vary"), f"with survival ({measure.name}; {size}, {events})"
    if measure:
        return ("varies", "vary"), f"with {measure.name} ({size})"
    classes = zip(design.classes.names, design.classes.sizes, strict=True)
    return ("differs", "differ"), "between " + and_list(f"{c} (n = {n:,})" for c, n in classes)


def _evidence(genes: pd.DataFrame) -> Iterator[str]:
    """How many significant genes the default method owes to more than their means."""
    if "evidence" in genes:
        counts = genes["evidence"][genes["q_value"] <= Q_LEVEL].value_counts()
        ways = {"states": "states", "pair": "a pair", "triple": "a triple"}
        found = [
            f"{way} for {counted(counts[kind], 'gene')}"
            for kind, way in ways.items()
            if kind in counts
        ]
        if found:
            yield f"The strongest evidence comes from {and_list(found)}."


def _interactions(sets: pd.DataFrame, modules: pd.DataFrame) -> Iterator[str]:
    if len(sets) and (best := sets.iloc[0])["p_value"] <= P_LEVEL:
        names = best.get("symbols", best["genes"])
        yield f"The best set is {names} (family-wise p = {best['p_value']:.2g})."
    if len(modules) and (count := int(modules["module"].max())):
        yield f"{counted(count, 'module is', 'modules are')} significant."


def _significant_alone(genes: pd.DataFrame) -> int:
    if "p_value" not in genes:
        return 0
    return int((benjamini_hochberg(genes["p_value"].to_numpy(float)) <= Q_LEVEL).sum())


def _samples_to_compare(design: Design) -> int:
    """The size of the smallest class, or its like for a measure."""
    if isinstance(design.measure, Survival):
        return int(design.measure.event.sum()) // 2
    return len(design.samples) // 2 if design.measure else int(design.classes.sizes.min())


def _residual_df(design: Design) -> int:
    return degrees_of_freedom(design.blocks, design.terms, design.outcome_columns())[0]
