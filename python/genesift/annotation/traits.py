"""Clusters against the columns of a sample sheet, as in WGCNA's module–trait table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from genesift import notes
from genesift._core import enrichment as core
from genesift._runtime.compute import Compute
from genesift._stats.moments import class_means, class_squares, row_sums, varying
from genesift._stats.significance import benjamini_hochberg
from genesift.errors import DataError, listed
from genesift.matrix import Floats, Indices, Labels, Matrix, name_order
from genesift.matrix.roles import group_column
from genesift.matrix.sheet import Sheet, Variable
from genesift.matrix.terms import Term

_COLUMNS = ["cluster", "trait", "r", "p_value", "q_value", "higher_in"]


class Traits:
    """The columns that vary between samples and are not merely their names, in name order."""

    def __init__(self, matrix: Matrix, labels: Labels) -> None:
        is_table = isinstance(labels, pd.DataFrame)
        sheet = Sheet(matrix, None if is_table else labels)
        variables = {v.name: v for v in sheet.variables("labels", list(sheet.columns))}
        variables |= {
            v.name: v for v in sheet.variables("labels", labels if is_table else [labels])
        }
        order = name_order(matrix.samples)
        self._samples = matrix.samples[order]
        terms = (_term(variable, order) for variable in variables.values())
        self._terms = {term.name: term for term in terms if _is_informative(term)}
        if not self._terms:
            notes.note(
                f"None of the columns {listed(variables)} sorts the samples into groups or gives "
                "them numbers, so there is nothing to test the clusters against."
            )
        columns = {name: pd.Series(term.values) for name, term in self._terms.items()}
        self._source = None
        if source := group_column(columns, None):
            # A patient's number is a name, whatever it looks like.
            values = [variables[source].values[at] for at in order.tolist()]
            self._source = self._terms[source] = Term.factor(source, values)

    def of_gene_clusters(self, matrix: Matrix, clusters: pd.Series, signs: Floats) -> pd.DataFrame:
        """The F test of each cluster's mean profile on each trait. `signs` turn members over."""
        order = name_order(clusters.index)
        order = order[clusters.to_numpy()[order] > 0]
        numbers, codes = np.unique(clusters.to_numpy()[order], return_inverse=True)
        samples = matrix.samples.get_indexer(self._samples)
        values = matrix.take(samples, matrix.genes.get_indexer(clusters.index[order])).values
        everyone = np.zeros(len(values), np.uint8)
        counts, means = class_means(values, everyone, 1)
        spread = np.sqrt(class_squares(values, everyone, means) / np.maximum(counts, 1))
        scaled = (values - means) / np.where(spread > 0, spread * signs[order], np.inf)
        present, profiles = class_means(scaled.T, codes, len(numbers))
        # Where a cluster has no values, its mean says nothing for or against any trait.
        profiles[present == 0] = 0.0
        return _table(numbers, [_regression(*each) for each in self._independent(profiles)])

    def of_sample_clusters(self, clusters: pd.Series, compute: Compute) -> pd.DataFrame:
        """Fisher's exact test of each cluster on each level, and the t test on each number."""
        own = clusters.reindex(self._samples, fill_value=0).to_numpy()
        numbers = np.unique(own[own > 0])
        is_member = (numbers[:, None] == own).astype(np.float64)
        tests = [
            _regression(term, shares) if term.levels is None else _overlap(term, shares, compute)
            for term, shares in self._independent(is_member)
        ]
        return _table(numbers, tests)

    def _independent(self, profiles: Floats) -> Iterator[tuple[Term, Floats]]:
        """Each trait with the profiles where it is known. Repeats of one source are averaged."""
        source, pooled = self._source, []
        for name in sorted(self._terms):
            known = np.flatnonzero(~np.isnan(self._terms[name].values))
            term, values = self._terms[name].take(known), profiles[:, known]
            if source is not None and name != source.name:
                own = np.where(np.isnan(source.values[known]), -1 - known, source.values[known])
                pools, first = pd.factorize(pd.MultiIndex.from_arrays([own, term.values]))
                if len(first) < len(known):
                    pooled.append(name)
                    values = class_means(values.T, pools, len(first))[1].T
                    term = term.take(np.unique(pools, return_index=True)[1])
            if _is_informative(term):
                yield term, values
        if source is not None and pooled:
            notes.note(f"To test {listed(pooled)}, averaged the samples of each {source.name}.")


def _term(variable: Variable, order: Indices) -> Term:
    values = [variable.values[at] for at in order.tolist()]
    try:
        return Term.of(variable._replace(values=values))
    except DataError as error:
        notes.warn(f"{error} Until then, the clusters are not tested against it.")
        return Term(variable.name, np.full(len(order), np.nan))


def _is_informative(term: Term) -> bool:
    known = term.values[~np.isnan(term.values)]
    most = len(known) if term.levels is None else len(known) - 1
    return len(known) > 2 and 1 < len(np.unique(known)) <= most


def _regression(term: Term, profiles: Floats) -> dict[str, object]:
    """For a factor, r is the correlation ratio."""
    from scipy.special import betainc

    centred = profiles - row_sums(profiles)[:, None] / len(term.values)
    total = np.where(varying(profiles.T), row_sums(centred**2), np.inf)
    higher_in: object = ""
    if term.levels is None:
        x, columns = term.columns()[0], 1
        r = row_sums(centred * x) / np.sqrt(total * row_sums(x[None] ** 2))
    else:
        levels, codes = np.unique(term.values.astype(np.intp), return_inverse=True)
        counts, means = class_means(centred.T, codes, len(levels))
        r, columns = np.sqrt(row_sums((counts * means**2).T) / total), len(levels) - 1
        higher_in = np.array(term.levels)[levels[means.argmax(axis=0)]]
    residual = len(term.values) - columns - 1
    p_values = betainc(residual / 2, columns / 2, np.clip(1 - r**2, 0, 1))
    return {"trait": term.name, "r": r, "p_value": p_values, "higher_in": higher_in}


def _overlap(term: Term, shares: Floats, compute: Compute) -> dict[str, object]:
    """Each cluster's most over-represented level, with Bonferroni's allowance for the others."""
    levels, codes = np.unique(term.values.astype(np.intp), return_inverse=True)
    is_member, in_level = shares > 0.5, codes[:, None] == np.arange(len(levels))
    shared = is_member.astype(np.int64) @ in_level
    sizes = np.broadcast_arrays(shared, is_member.sum(axis=1)[:, None], in_level.sum(axis=0))
    counts = np.stack(sizes, axis=-1).reshape(-1, 3).astype(np.uintp)
    p_values = core.overlap_p_values(counts, len(codes), compute.silent().runner())
    p_values = p_values.reshape(shared.shape)
    return _regression(term, shares) | {
        "p_value": np.minimum(p_values.min(axis=1) * len(levels), 1.0),
        "higher_in": np.array(term.levels)[levels[p_values.argmin(axis=1)]],
    }


def _table(clusters: Indices, tests: list[dict[str, object]]) -> pd.DataFrame:
    if not tests or not len(clusters):
        return pd.DataFrame(columns=_COLUMNS)
    table = pd.concat([pd.DataFrame({"cluster": clusters, **test}) for test in tests])
    table["q_value"] = benjamini_hochberg(table["p_value"].to_numpy())
    return table[_COLUMNS].sort_values(["p_value", "cluster"], kind="stable", ignore_index=True)
