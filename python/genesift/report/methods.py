"""The wording that methods paragraphs share."""

from collections.abc import Mapping
from typing import Any

from genesift.errors import and_list, counted
from genesift.matrix import Design, Survival
from genesift.preprocess.filters import FILTERS, reason

ALEXANDRIDIS = "Alexandridis, Lin and Irwin 2004, Bioinformatics 20:2545"
ARTHUR = "Arthur and Vassilvitskii 2007, Proc ACM-SIAM Symp Discrete Algorithms, 1027"
BAILEY = "Bailey and Elkan 1994, Proc Int Conf Intell Syst Mol Biol 2:28"
BENJAMINI = "Benjamini and Hochberg 1995, J R Stat Soc B 57:289"
COX = "Cox 1972, J R Stat Soc B 34:187"
DUDOIT = "Dudoit, Fridlyand and Speed 2002, J Am Stat Assoc 97:77"
GOLUB = "Golub et al. 1999, Science 286:531"
HEYER = "Heyer, Kruglyak and Yooseph 1999, Genome Res 9:1106"
LLOYD = "Lloyd 1982, IEEE Trans Inf Theory 28:129"
NADEAU = "Nadeau and Bengio 2003, Mach Learn 52:239"
SCHNEIDER = "Schneider and Stephens 1990, Nucleic Acids Res 18:6097"


CLASSIFIERS = {
    "lda": "linear discriminant analysis (LDA) with weighted genes and a shrunken covariance",
    "dlda": f"diagonal linear discriminant analysis (DLDA; {DUDOIT})",
    "golub": f"weighted voting ({GOLUB})",
    "cells": "a vote of gene pairs by their discrete states",
    "mixture": f"a mixture of diagonal normals ({ALEXANDRIDIS})",
}
STATES = {
    "kmeans": "three states by k-means",
    "tertiles": "three states at its tertiles",
    "median": "two states at its median",
    "given": "the states given in the table",
}
_TRANSFORMS = {
    "log-norm": "Each sample was divided by a size factor, and values were log2-transformed",
    "log2": "Values were log2-transformed",
    "log-cpm": "Counts were converted to log2(counts per million + 1)",
    "none": "No transform was applied",
}


def paragraph(*sentences: str | None) -> str:
    """The sentences that apply, joined."""
    return " ".join(filter(None, sentences))


def class_sizes(sizes: Mapping[Any, int]) -> str:
    """`38 samples (ALL, 27; AML, 11)`."""
    each = "; ".join(f"{name}, {size:,}" for name, size in sizes.items())
    return f"{sum(sizes.values()):,} samples ({each})"


def design(design: Design) -> str:
    """The samples, their outcome, and how groups and nuisance terms entered the analysis."""
    measure, count = design.measure, counted(len(design.samples), "sample")
    if isinstance(measure, Survival):
        events = counted(int(measure.event.sum()), "event")
        samples = f'{count}, with survival as the outcome (time "{measure.name}"; {events})'
    elif measure:
        samples = f'{count}, with "{measure.name}" as a continuous outcome'
    else:
        samples = class_sizes(dict(zip(design.classes.names, design.classes.sizes, strict=True)))
    terms = [
        f"{term.name} ({counted(len(term.levels), 'level') if term.levels else 'a number'})"
        for term in design.terms
    ]
    return paragraph(
        f"The {design.pooled_from:,} samples given were pooled by {design.group_name} and outcome."
        if design.pooled_from
        else None,
        f"The analysis had {samples}.",
        f"Samples were paired by {design.group_name}, and compared only within each of its "
        f"{len(set(design.blocks)):,} levels."
        if design.blocks is not None
        else None,
        f"The analysis was adjusted for {and_list(terms)}." if terms else None,
    )


def preprocessing(used: Mapping[str, Any]) -> str:
    """The transform, the filters and the centring, from a result's parameters."""
    limits = [f"a {name} of {used[name]:g}" for name in ("floor", "ceiling") if name in used]
    is_floored = used.get("log_floor") not in (None, used.get("floor"))
    floor = f", after raising any below {used['log_floor']:.4g} to that level" if is_floored else ""
    dropped = used.get("genes_dropped", {})
    reasons = [
        reason(name, used) + (f" ({dropped[name]:,})" if name in dropped else "")
        for name in FILTERS
        if name in used.keys() - {"genes"} or name in dropped
    ]
    standardised = used.get("standardise")
    return paragraph(
        f"Values were clipped to {and_list(limits)}." if limits else None,
        f"{_TRANSFORMS.get(used.get('transform', 'none'), 'The transform was automatic')}{floor}.",
        f"The reference genes were {and_list(used['reference_genes'])}."
        if "reference_genes" in used
        else None,
        f"Genes were removed for these reasons: {'; '.join(reasons)}." if reasons else None,
        "Each sample was scaled to mean 0 and SD 1." if standardised else None,
        "Each sample was centred." if used.get("center_samples") and not standardised else None,
        "Each gene was centred." if used.get("center_genes") else None,
    )
