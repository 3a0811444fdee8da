"""What k-means returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from genesift._options import Axis
from genesift.annotation import AnnotatedClusters
from genesift.errors import counted
from genesift.matrix import Floats, Matrix, name_order
from genesift.matrix.sample_names import natural_order
from genesift.result import with_descriptions


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class KMeansResult(AnnotatedClusters):
    """Clusters around their means.

    Attributes:
        of: What was clustered.
        labels: Each gene's or sample's cluster, from 1, in the table's order; 0 if left out.
        centroids: One row per cluster, numbered from 1.
        distances: Each gene's or sample's Euclidean distance to its centroid.
        distortions: The distortion at the start, then after each iteration.
        converged: False if the iteration limit came while labels were still changing.
        matrix: The values that were clustered, samples × genes.
    """

    of: Axis
    labels: pd.Series
    centroids: pd.DataFrame
    distances: pd.Series
    distortions: Floats
    converged: bool
    matrix: Matrix

    @property
    def distortion(self) -> float:
        """The mean squared distance to the nearest of the final centroids."""
        return float(self.distortions[-1])

    @property
    def iterations(self) -> int:
        """The number of iterations run."""
        return len(self.distortions) - 1

    @property
    def clusters(self) -> pd.DataFrame:
        """id, cluster, distance and any description, in the table's order."""
        ids = self.labels.index
        table = pd.DataFrame(
            {"id": ids, "cluster": self.labels.to_numpy(), "distance": self.distances.to_numpy()}
        )
        return self._with_symbols(
            with_descriptions(table, "id", self.matrix.descriptions_of(self.of))
        )

    @property
    def members(self) -> pd.DataFrame:
        """The rows of `clusters` by cluster, the nearest to its centroid first, then by name."""
        table = self.clusters.iloc[name_order(self.labels.index)]
        return table.sort_values(["cluster", "distance"], kind="stable", ignore_index=True)

    @property
    def summary(self) -> pd.DataFrame:
        """Per cluster: its size, its own distortion, and the member nearest to its centroid."""
        members = self.members.query("cluster > 0")
        groups = members.assign(square=members.distance**2).groupby("cluster")
        table = groups.agg(
            size=("square", "size"), distortion=("square", "mean"), nearest=("id", "first")
        ).reindex(self.centroids.index)
        sizes = table["size"].fillna(0).astype(int)
        return self._with_symbols(table.assign(size=sizes).reset_index())

    def tables(self) -> dict[str, pd.DataFrame]:
        history = {"iteration": np.arange(len(self.distortions)), "distortion": self.distortions}
        centroids = self.centroids.iloc[:, natural_order(self.centroids.columns)]
        return {
            "clusters": self.clusters,
            "centroids": centroids.reset_index(allow_duplicates=True),
            "summary": self.summary,
            "iterations": pd.DataFrame(history),
            **self._test_tables(),
        }

    def finding(self) -> str:
        sizes = np.bincount(self.labels)[1:]
        sizes = sizes[sizes > 0]
        span = f"{sizes.min():,}" + (f" to {sizes.max():,}" if sizes.max() > sizes.min() else "")
        return (
            f"k-means put {counted(int(sizes.sum()), self.of[:-1])} into "
            f"{counted(len(sizes), 'cluster')} of {span}. The distortion is {self.distortion:.6g} "
            f"after {counted(self.iterations, 'iteration')}"
            f"{'' if self.converged else ', and the clusters were still changing'}."
        ) + self._test_findings()

    def plain(self) -> str:
        """The distortion, a line per centroid, then `cluster1: 1 3 5` with rows counted from 1."""
        members: list[list[str]] = [[] for _ in range(len(self.centroids) + 1)]
        for row, cluster in enumerate(self.labels.tolist(), start=1):
            members[cluster].append(str(row))
        lines = [repr(self.distortion)]
        lines += [" ".join(map(repr, centre)) for centre in self.centroids.to_numpy().tolist()]
        lines += [" ".join([f"cluster{n}:", *members[n]]) for n in range(1, len(members))]
        return "\n".join(lines) + "\n"
