"""Calling new samples: the rule that each gets, anchors, and the flags on doubtful calls."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift._classifiers.levels import MIN_GENES, Levels
from genesift._classifiers.predictor import Predictor
from genesift._classifiers.rules import WEAK_VOTE, Rule, gene_weights, margins
from genesift._runtime.compute import Compute
from genesift._stats.moments import class_means, row_sums
from genesift.classify.calibration import probabilities
from genesift.classify.genes import GeneMatch, as_text
from genesift.matrix import Floats, Indices, Matrix, name_order
from genesift.matrix.terms import Term
from genesift.preprocess import Preprocessing, detect_scale

Mask: TypeAlias = NDArray[np.bool_]

OFF_SCALE = "on another scale"
FEW_VALUES = "too few values"
UNLIKE = "unlike any class"
NO_CALL = "no call"
FLAGS: Mapping[str, str] = {
    OFF_SCALE: "not on the scale of the training table, as when only one of the two is logged",
    FEW_VALUES: "without a value for most of the model's genes",
    UNLIKE: "unlike any class of the training table",
    NO_CALL: "without a clear vote",
}
"""What each flag means, the gravest first. A sample gets the first that applies."""

BLOCK_CELLS = 4_000_000
ENOUGH_GENES = 100
"""A sample needs half of a model's genes, or this many that carry a third of its weight."""


class Adaptation(NamedTuple):
    """The rule on each sample's z-scores, and the training levels that say who needs it."""

    predictor: Predictor
    levels: Levels


class Called(NamedTuple):
    """A row for each sample, in each part."""

    table: pd.DataFrame
    log_odds: pd.DataFrame
    values: pd.DataFrame
    """The model's genes, as the sample's rule saw them."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class FrozenClassifier:
    """The parts of a `Model` that make a call."""

    classes: tuple[Any, ...]
    genes: pd.Index
    preprocessing: Preprocessing
    predictor: Predictor
    adaptation: Adaptation | None
    version: int


class _Measured(NamedTuple):
    """Samples × the model's genes for each rule, and which rule each sample needs."""

    values: Floats
    standardised: Floats
    adapted: Mask
    off_scale: Mask


def call_samples(
    model: FrozenClassifier,
    matrix: Matrix,
    genes: GeneMatch,
    terms: Sequence[Term],
    anchors: Indices,
) -> Called:
    """Call every sample. `anchors` holds the class code of each anchor, and −1 for the rest."""
    rows, step = np.arange(len(matrix.samples)), max(BLOCK_CELLS // len(matrix.genes), 1)
    blocks = (matrix.take(rows[start : start + step]) for start in rows[::step])
    parts = (_measure(model, genes.apply(block)) for block in blocks)
    values, standardised, adapted, off_scale = map(np.concatenate, zip(*parts, strict=True))
    # The shift that anchors measure holds for the rule that they themselves get.
    if 2 * adapted[anchors >= 0].sum() > (anchors >= 0).sum():
        adapted[:] = True

    def call(predictor: Predictor, values: Floats, is_adapted: bool) -> Called:
        corrected = _corrected(
            predictor, Matrix(values, matrix.samples, model.genes), terms, anchors
        )
        return _judged(model, predictor, corrected, off_scale & (not is_adapted), is_adapted)

    plain = call(model.predictor, values, is_adapted=False)
    if not (model.adaptation and adapted.any()):
        return plain
    both = zip(plain, call(model.adaptation.predictor, standardised, is_adapted=True), strict=True)
    return Called(*(pd.concat([a[~adapted], b[adapted]]).sort_index() for a, b in both))


def _measure(model: FrozenClassifier, raw: Matrix) -> _Measured:
    steps, compute = model.preprocessing, Compute(threads=1)
    kept = as_text(steps.genes[steps.dropped_by < 0])
    by_gene, chosen = _by_gene(steps.apply(raw), kept), kept.get_indexer(model.genes)
    values, off_scale = by_gene[chosen].T, steps.off_scale(raw)
    if model.adaptation is None:
        return _Measured(values, values, np.zeros_like(off_scale), off_scale)
    levels = model.adaptation.levels
    has_enough = np.count_nonzero(~np.isnan(by_gene), axis=0) >= MIN_GENES
    adapted = (levels.are_unusual(by_gene, compute) | off_scale) & has_enough
    for sample in np.flatnonzero(adapted):
        row = raw.take(np.array([sample]))
        is_logged = detect_scale(row) == "log"
        if is_logged != (steps.scale == "log"):  # The steps of training do not suit this sample.
            by_gene[:, [sample]] = _by_gene(row if is_logged else _logged(row), kept)
    standardised = levels.measure(by_gene, compute).standardised(by_gene[chosen].T)
    return _Measured(values, standardised, adapted, off_scale)


def _by_gene(matrix: Matrix, genes: pd.Index) -> Floats:
    """These genes × samples, in new memory, with NaN for a gene that the table lacks."""
    places = matrix.genes.get_indexer(genes)
    by_gene = matrix.values.T.take(places, axis=0)
    by_gene[places < 0] = np.nan
    return np.ascontiguousarray(by_gene)


def _logged(sample: Matrix) -> Matrix:
    """One sample's log2, floored at the size of its noise or at half its least positive value."""
    values = sample.values
    negative = values[values < 0]
    floor = -np.median(negative) if len(negative) else values[values > 0].min() / 2
    return replace(sample, data=np.log2(np.maximum(values, floor)))


def _corrected(
    predictor: Predictor, matrix: Matrix, terms: Sequence[Term], anchors: Indices
) -> Floats:
    """The values less their nuisance effects and the anchors' mean shift from their classes."""
    values = predictor.adjustment.apply(matrix, terms).values
    rows = np.flatnonzero(anchors >= 0)
    if not len(rows):
        return values
    rows = rows[name_order(matrix.samples[rows])]
    shifts = values[rows] - predictor.reference.means[anchors[rows]]
    counts, shift = class_means(shifts, np.zeros(len(rows)), 1)
    return values - np.where(counts > 0, shift, np.nan)


def _judged(
    model: FrozenClassifier, predictor: Predictor, values: Floats, off_scale: Mask, adapted: bool
) -> Called:
    scores, strength, distance = predictor.score(values)
    margin, is_far = margins(scores).max(axis=1), distance > predictor.distance_limit
    # Cross-validation saw no sample past the limit. Its noise is that much larger, and so its
    # evidence that much weaker, but it still leans the same way.
    excess = np.fmax(distance / predictor.distance_limit, 1)
    log_odds = scores * (predictor.sharpness / excess)[:, None]
    chances, used = probabilities(log_odds), (~np.isnan(values)).sum(axis=1)
    faults = {
        OFF_SCALE: off_scale,
        FEW_VALUES: _lack_values(model.predictor.rule, ~np.isnan(values)),
        UNLIKE: is_far,
        NO_CALL: (margin == 0) | (strength < WEAK_VOTE),
    }
    if model.version == 1:
        chances[faults[OFF_SCALE] | faults[FEW_VALUES] | is_far] = 1 / len(model.classes)
    chances = chances.round(6)
    table = pd.DataFrame(
        {
            "class": pd.Series(pd.Index(model.classes)[scores.argmax(axis=1)]).where(used > 0),
            "confidence": chances.max(axis=1),
            "flag": np.select(list(faults.values()), list(faults), "").tolist(),
            "margin": margin.round(6),
            "distance": distance.round(6),
            "genes_used": used,
            **({} if np.isnan(strength).all() else {"strength": strength.round(6)}),
            **{f"prob_{name}": chances[:, code] for code, name in enumerate(model.classes)},
            "adapted": adapted,
        }
    )
    return Called(table, pd.DataFrame(log_odds), pd.DataFrame(values))


def _lack_values(rule: Rule, present: Mask) -> Mask:
    used, weights = present.sum(axis=1), gene_weights(rule)
    enough = 2 * used >= present.shape[1]
    if weights is not None:
        enough |= (used >= ENOUGH_GENES) & (row_sums(present * weights) >= 1 / 3)
    return np.asarray(~enough)
