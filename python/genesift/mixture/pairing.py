"""Making sure that a training table and a test table speak of the same genes, on one scale."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift import notes
from genesift.errors import DataError, OptionError, counted, listed, spell
from genesift.labels import Classes, Labels, labelled
from genesift.matrix import Floats, Indices, Matrix, Table, as_matrix, name_order
from genesift.preprocess import detect_scale

# With fewer genes, a sample's level and spread say more of its class than of its scale.
FEWEST_TO_COMPARE = 20
MOST_TO_COMPARE = 4000
REFUSED_SHARE = 0.75


def training_set(train: Table | None, labels: Labels | None) -> tuple[Matrix, Classes] | None:
    """The labelled training samples in name order, if there are any."""
    if (train is None) != (labels is None):
        raise OptionError(
            f"{spell('train')} and {spell('labels')} go together: the labels are the classes of "
            "the training samples."
        )
    if train is None:
        return None
    if isinstance(labels, Classes):
        return as_matrix(train), labels
    matrix, classes = labelled(train, labels)
    if matrix.source == "the table":
        matrix = replace(matrix, source="the training table")
    return matrix, classes


def shared_genes(train: Matrix, test: Matrix) -> tuple[Indices, Indices, dict[object, str]]:
    """The shared genes' positions in each table, in name order, and the genes in only one."""
    numbered = [_is_numbered(table.genes) for table in (train, test)]
    if all(numbered) and len(train.genes) != len(test.genes):
        raise DataError(
            f"{train.source} has {counted(len(train.genes), 'gene')} and {test.source} has "
            f"{len(test.genes):,}, with no ids to match them by. Give both tables gene ids."
        )
    order = name_order(test.genes)
    places = train.genes.map(str).get_indexer(test.genes[order].map(str))
    in_train, in_test = places[places >= 0], order[places >= 0]
    unnamed = [isinstance(table.genes, pd.RangeIndex) for table in (train, test)]
    too_few = 2 * len(in_test) < min(len(train.genes), len(test.genes))
    if too_few or (any(unnamed) and not train.genes.equals(test.genes)):
        raise DataError(
            f"{test.source} and {train.source} share too few gene ids. The first has "
            f"{listed(test.genes.delete(in_test) if too_few else test.genes)}; the second has "
            f"{listed(train.genes.delete(in_train) if too_few else train.genes)}. "
            "Use the same kind of id in both."
        )
    left_out: dict[object, str] = {}
    for table, shared, other, say in (
        (train, in_train, test, notes.warn),
        (test, in_test, train, notes.note),
    ):
        alone = table.genes.delete(shared)
        if len(alone := alone[name_order(alone)]):
            say(f"Left out {counted(len(alone), 'gene')} not in {other.source}: {listed(alone)}.")
            left_out.update(dict.fromkeys(alone.tolist(), f"not in {other.source}"))
    return in_train, in_test, left_out


def _is_numbered(genes: pd.Index) -> bool:
    """Whether the ids are mere positions, as those of an array or a file of bare numbers are."""
    texts = {str(gene) for gene in genes.tolist()}
    return any(texts == {str(first + i) for i in range(len(genes))} for first in (0, 1))


def require_same_kind(train: Matrix, test: Matrix) -> None:
    """Refuse a logged table beside one that is not."""
    logged = [detect_scale(table) == "log" for table in (train, test)]
    if logged[0] != logged[1]:
        first, second = (train, test) if logged[0] else (test, train)
        raise DataError(
            f"{first.source} seems to be on a log scale, but {second.source} does not, so the "
            "test samples would pass for new classes. Give both tables on one scale, or use "
            f"{spell('trust_scale', True)} if they are."
        )


def unlike_in_scale(train: Floats, test: Floats) -> NDArray[np.bool_]:
    """Per test sample, whether its level or spread over all genes is far from the training ones.

    A class changes some genes; another unit, log base or normalisation changes them all.
    """
    seen = np.flatnonzero((~np.isnan(train)).sum(axis=0) >= 2)
    if len(seen) < FEWEST_TO_COMPARE:
        return np.zeros(len(test), dtype=np.bool_)
    seen = seen[:: -(-len(seen) // MOST_TO_COMPARE)]
    known = train[:, seen]
    profile, gene_sd = np.nanmean(known, axis=0), float(np.median(np.nanstd(known, axis=0)))
    both = pd.DataFrame(np.vstack([known, test[:, seen]]), copy=False)
    level = (both - profile).median(axis=1).to_numpy()
    deviation = both.sub(both.median(axis=1), axis=0).abs()
    # Where most values sit on a floor, as sparse counts do, the median deviation is 0.
    typical = deviation.median(axis=1)
    spread = np.log(np.maximum(typical if typical.all() else deviation.mean(axis=1), 1e-300))
    far = _far(level, len(train), gene_sd / 2) | _far(spread, len(train), np.log(1.3))
    return far[len(train) :]


def _far(measure: Floats, trained: int, least: float) -> NDArray[np.bool_]:
    usual = pd.Series(measure[:trained])
    return np.asarray(np.abs(measure - usual.median()) > max(least, 3 * usual.std()))


def require_same_scale(unlike: NDArray[np.bool_], train: str, test: str) -> None:
    """Refuse a test table most of whose samples are `unlike_in_scale`."""
    if unlike.mean() >= REFUSED_SHARE:
        raise DataError(
            f"{unlike.sum():,} of the {counted(len(unlike), 'sample')} in {test} differ from those "
            f"in {train} in their level or spread over all genes, as with another log base or "
            "normalisation, and would pass for new classes. Normalise both tables alike, or use "
            f"{spell('standardise', True)}. If the difference is real, use "
            f"{spell('trust_scale', True)}."
        )
