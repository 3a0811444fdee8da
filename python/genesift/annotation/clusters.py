"""The tests that `qt` and `kmeans` make of their clusters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift._options import Q_LEVEL, Axis
from genesift._runtime.compute import Compute
from genesift.annotation.gene_sets import GeneSets, Membership
from genesift.annotation.overlap import enriched_sets
from genesift.annotation.traits import Traits
from genesift.errors import OptionError, counted, option_name
from genesift.matrix import Floats, Labels, Matrix
from genesift.result import Result


class ClusterTests:
    """Made before the clustering, so that a wrong file costs no time."""

    def __init__(
        self, table: Matrix, of: Axis, gene_sets: GeneSets | None, labels: Labels | None
    ) -> None:
        if gene_sets is not None and of != "genes":
            raise OptionError(f"{option_name('gene_sets')} needs {option_name('of', 'genes')}.")
        self._of = of
        self._membership = None if gene_sets is None else Membership.of(gene_sets, table)
        self._traits = None if labels is None else Traits(table, labels)

    def run(
        self, matrix: Matrix, clusters: pd.Series, compute: Compute, signs: Floats | None = None
    ) -> dict[str, Any]:
        """The fields of `AnnotatedClusters`, from the cluster of each row that took part.

        `signs` is -1 for a member that follows its cluster inversely.
        """
        fields: dict[str, Any] = {"symbols": matrix.symbols if self._of == "genes" else {}}
        if self._membership:
            fields["gene_sets"] = enriched_sets(self._membership, matrix, clusters, compute)
        if self._traits and self._of == "genes":
            signs = np.ones(len(clusters)) if signs is None else signs
            fields["traits"] = self._traits.of_gene_clusters(matrix, clusters, signs)
        elif self._traits:
            fields["traits"] = self._traits.of_sample_clusters(clusters, compute)
        return fields


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AnnotatedClusters(Result):
    """What clusters have in common.

    Attributes:
        gene_sets: With `gene_sets=`: each `set` that is significant in a `cluster`, or among its
            best five, with the number of `genes` that they share, `p_value` and `q_value`.
        traits: With `labels=`: each `cluster` against each `trait` of the samples, with `r`,
            `p_value`, `q_value`, and the level that the cluster is `higher_in`.
    """

    gene_sets: pd.DataFrame | None = None
    traits: pd.DataFrame | None = None

    def _test_tables(self) -> dict[str, pd.DataFrame]:
        tables = {"gene_sets": self.gene_sets, "traits": self.traits}
        return {name: table for name, table in tables.items() if table is not None}

    def _test_findings(self) -> str:
        text = ""
        if self.gene_sets is not None:
            text += _finding(
                self.gene_sets, "set", "is enriched for", "are enriched for", "gene set"
            )
        if self.traits is not None:
            text += _finding(self.traits, "trait", "follows", "follow", "trait of the samples")
        return text


def best_of_each_cluster(tests: pd.DataFrame) -> pd.DataFrame:
    """Each cluster's best row of `gene_sets` or `traits`, where that is significant."""
    return tests[tests["q_value"] <= Q_LEVEL].drop_duplicates("cluster")


def _finding(tests: pd.DataFrame, column: str, one: str, several: str, noun: str) -> str:
    best = best_of_each_cluster(tests)
    if best.empty:
        return f" No cluster {one} any {noun} at q ≤ {Q_LEVEL}."
    leaders = "; ".join(
        f"{name} in cluster {number}"
        for name, number in best[[column, "cluster"]].head(3).to_numpy().tolist()
    )
    clusters = counted(len(best), f"cluster {one}", f"clusters {several}")
    return f" {clusters} a {noun} at q ≤ {Q_LEVEL}, led by {leaders}."
