"""The test of one gene at a time that every selection reports: a moderated t or F, or Cox's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from genesift._core import linear as core
from genesift._runtime.compute import Compute
from genesift._stats.moments import class_means
from genesift._stats.significance import benjamini_hochberg
from genesift._stats.variances import moderated
from genesift.errors import DataError
from genesift.matrix import Design, Floats, Indices, Matrix, Survival
from genesift.matrix.terms import columns_of
from genesift.preprocess import depths_of
from genesift.selection.ranking import Ranking

CLIP_FROM = 20
"""Outliers are clipped when each class has this many samples, or a measure has twice as many."""
CLIP_UP_TO = 5000
"""Among more samples than this, an outlier moves no mean far enough to matter."""
EVENTS_PER_COLUMN = 20
"""With fewer, the covariates of a Cox model are overfitted and its score test is liberal. A gene
must then pass the linear model's test on the martingale residual too."""
MAX_SCORE = 1e6
"""The t of a difference with no spread to divide it by."""


@dataclass(frozen=True, eq=False)
class GeneTest:
    """Each array has an entry for each gene. A gene that cannot be tested has NaN.

    Attributes:
        statistic: What the score is called.
        score: t, F or z. A positive t or z means higher in the later class, or with the measure.
        p_value: Two-sided.
        q_value: By Benjamini and Hochberg's rule.
        df: The degrees of freedom of the moderated variance.
        residual_df: Those that the gene itself gives.
        prior_df: Those that the other genes give.
        mean: Over all samples.
        variance: Over all samples.
        log2_fold_changes: One row for two classes or a measure; or each class against the rest.
        higher_in: The code of the class with the highest mean, beside the nuisance terms.
        markers: For three classes or more, 3 × classes × genes: the log2 fold change, t and
            q-value of each class against the rest.
        hazard_ratio: For survival, per unit of the gene.
    """

    statistic: str
    score: Floats
    p_value: Floats
    q_value: Floats
    df: Floats
    residual_df: Floats
    prior_df: float
    mean: Floats
    variance: Floats
    log2_fold_changes: Floats
    higher_in: Indices
    markers: Floats | None = None
    hazard_ratio: Floats | None = None

    def order(self) -> Indices:
        """The genes that could be tested, best first."""
        order = np.argsort(self.p_value)[: np.count_nonzero(~np.isnan(self.p_value))]
        # The quick sort leaves ties in any order, and tiny p-values tie at 0.
        same = np.flatnonzero(np.diff(self.p_value[order]) == 0)
        places = np.union1d(same, same + 1)
        tied = order[places]
        order[places] = tied[np.lexsort((tied, -np.abs(self.score[tied]), self.p_value[tied]))]
        return order

    def effects(self, *, over_first: bool) -> Mapping[str, Floats]:
        """The columns of the gene table.

        With three classes or more, the fold change is that of the highest class over the rest, or
        if `over_first`, that of the class which differs most from the first.
        """
        changes, chosen = self.log2_fold_changes, self.higher_in
        if len(changes) > 1 and over_first:
            changes = (changes - changes[0]) * (1 - 1 / len(changes))
            chosen = np.abs(changes).argmax(axis=0)
        change = changes[chosen, np.arange(len(chosen))] if len(changes) > 1 else changes[0]
        effects = {"log2_fold_change": change, "mean": self.mean, "p_value": self.p_value}
        return effects | ({} if self.hazard_ratio is None else {"hazard_ratio": self.hazard_ratio})


def fit_genes(matrix: Matrix, design: Design, compute: Compute, *, plain: bool = False) -> GeneTest:
    """Test each gene of a prepared matrix for the outcome, beside the pairs and nuisance terms.

    A `plain` test is limma's default: one prior for all genes, and no clipping.
    """
    design = replace(design, classes=design.classes.without_empty())
    test = _linear_test(matrix, design, compute, plain)
    if not isinstance(design.measure, Survival):
        return test
    from scipy.special import chdtrc

    covariates = columns_of(design.terms, len(design.samples))
    strata = np.zeros(len(design.samples)) if design.blocks is None else design.blocks
    z, slope = core.cox(
        matrix.by_gene(),
        design.measure.time,
        design.measure.event,
        strata.astype(np.uint32),
        covariates,
        compute.silent().runner(),
    ).T
    p_value = chdtrc(1, z**2)
    if len(covariates) and design.measure.event.sum() < EVENTS_PER_COLUMN * (len(covariates) + 1):
        p_value = np.maximum(p_value, test.p_value)
    with np.errstate(over="ignore"):
        hazard_ratio = np.exp(slope)
    return replace(
        test,
        statistic="z of Cox's score test",
        score=z,
        p_value=p_value,
        q_value=benjamini_hochberg(p_value),
        higher_in=np.where(z > 0, len(design.classes.names) - 1, 0),
        hazard_ratio=hazard_ratio,
    )


def residuals(matrix: Matrix, design: Design, compute: Compute) -> Floats:
    """Genes × samples: what the linear model leaves of each cell, times the root of its weight."""
    runner = compute.silent().runner()
    return core.residuals(matrix.by_gene(), design.model(), depths_of(matrix), runner)


def rank(
    matrix: Matrix, design: Design, compute: Compute, *, test: GeneTest | None = None
) -> Ranking:
    """The genes in the order of their p-values."""
    test = test or fit_genes(matrix, design, compute)
    if not len(order := test.order()):
        raise DataError(
            f"No gene of {matrix.source} can be tested. A gene must vary, and have values in two "
            "classes, and some class needs two samples."
        )
    parameters: dict[str, Any] = {"statistic": test.statistic}
    if test.hazard_ratio is None:
        parameters["prior_df"] = test.prior_df if np.isfinite(test.prior_df) else "infinite"
    return Ranking(order, test.score, test.q_value, parameters=parameters)


def order(matrix: Matrix, design: Design, compute: Compute) -> Indices:
    """The order alone."""
    return rank(matrix, design, compute).order


def _linear_test(matrix: Matrix, design: Design, compute: Compute, plain: bool) -> GeneTest:
    from scipy.special import fdtrc

    sizes, contrasts = design.classes.sizes, _contrasts(design)
    smallest = sizes.sum() // 2 if design.is_ordered else sizes.min()
    clip = not plain and smallest >= CLIP_FROM and sizes.sum() <= CLIP_UP_TO
    depths, runner = depths_of(matrix), compute.silent().runner()
    fits = core.fit(_table(matrix), design.model(), contrasts, depths, bool(clip), runner).T
    mean, variance, residual_df, tested_df, squares, explained = fits[: core.SUMMARY]
    is_tested = (tested_df > 0) & (squares + explained > 0)
    is_whole = tested_df == contrasts.shape[1]
    changes, clipped, unscaled = (
        np.where(is_whole, fits[core.SUMMARY + part :: 3], np.nan) for part in range(3)
    )
    variances, df, prior_df = moderated(squares, residual_df * is_tested, None if plain else mean)
    variances = np.where(is_tested, np.maximum(variances, np.finfo(float).tiny), np.nan)
    with np.errstate(all="ignore"):
        t = np.clip(clipped / np.sqrt(unscaled * variances), -MAX_SCORE, MAX_SCORE)
        f = np.clip(explained / tested_df / variances, 0, MAX_SCORE**2)
    has_markers = len(contrasts) > 1
    p_value = fdtrc(tested_df, df, f)
    markers = None
    if has_markers:
        markers = np.array([changes, t, [benjamini_hochberg(fdtrc(1, df, row**2)) for row in t]])
    return GeneTest(
        statistic="moderated F" if has_markers else "moderated t",
        score=f if has_markers else t[0],
        p_value=p_value,
        q_value=benjamini_hochberg(p_value),
        df=df,
        residual_df=residual_df,
        prior_df=prior_df,
        mean=mean,
        variance=variance,
        log2_fold_changes=changes,
        higher_in=_highest_class(matrix, design, changes),
        markers=markers,
    )


def _table(matrix: Matrix) -> Any:
    """The values as the kernel reads them, which for a sparse table is as they lie."""
    if (sparse := matrix.sparse) is None:
        return matrix.by_gene()
    starts, genes = sparse.indptr.astype(np.uintp), sparse.indices.astype(np.int32, copy=False)
    return starts, genes, sparse.data, len(matrix.genes)


def _contrasts(design: Design) -> Floats:
    """The one coefficient; or each class against the mean of the others, with the first as 0."""
    count = len(design.classes.names)
    if design.is_ordered or count == 2:
        return np.ones((1, 1))
    return np.ascontiguousarray(((count * np.eye(count) - 1) / (count - 1))[:, 1:])


def _highest_class(matrix: Matrix, design: Design, changes: Floats) -> Indices:
    classes = design.classes
    count = len(classes.names)
    highest = changes.argmax(axis=0) if len(changes) > 1 else (changes[0] > 0) * (count - 1)
    # Where a class has no values the model compares nothing, but the others still have means.
    if len(lacking := np.flatnonzero(np.isnan(changes[0]))):
        counts, means = class_means(matrix.take(genes=lacking).values, classes.codes, count)
        highest[lacking] = np.where(counts > 0, means, -np.inf).argmax(axis=0)
    return np.asarray(highest)
