"""Gene sets that are over-represented in clusters, by the hypergeometric test."""

import numpy as np
import pandas as pd

from genesift._core import enrichment as core
from genesift._options import Q_LEVEL
from genesift._runtime.compute import Compute
from genesift._stats.significance import benjamini_hochberg
from genesift.annotation.gene_sets import Membership
from genesift.matrix import Indices, Matrix

BEST_LISTED = 5
"""Each cluster lists so many sets, significant or not."""


def enriched_sets(
    membership: Membership, matrix: Matrix, clusters: pd.Series, compute: Compute
) -> pd.DataFrame:
    """Each cluster's significant sets, and at least its best few.

    `clusters` numbers every gene that took part, with 0 for none. The population is those of them
    that are in any set, and a gene with several probes counts once.
    """
    from scipy.sparse import csr_array

    columns = membership.columns_of(clusters.index)
    numbers, ids = clusters.to_numpy()[columns >= 0], clusters.index[columns >= 0]
    population, genes = np.unique(columns[columns >= 0], return_inverse=True)
    in_set = membership.members[:, population]
    inside = numbers > 0
    shape = (len(population), clusters.max() + 1)
    in_cluster = csr_array((np.ones(inside.sum()), (genes[inside], numbers[inside])), shape)
    in_cluster.data[:] = 1
    set_sizes, cluster_sizes = np.diff(in_set.indptr), in_cluster.sum(axis=0)

    shared = (in_set @ in_cluster).tocoo()
    counts = np.column_stack([shared.data, set_sizes[shared.row], cluster_sizes[shared.col]])
    counts = counts.astype(np.uintp)
    p_values = core.overlap_p_values(counts, len(population), compute.silent().runner())
    # The pairs that share no gene have p = 1, and count among the tests.
    tests = np.count_nonzero(set_sizes) * np.count_nonzero(cluster_sizes)
    q_values = np.minimum(benjamini_hochberg(p_values) * tests / max(len(p_values), 1), 1.0)

    order = np.lexsort((shared.row, p_values, shared.col))
    place = np.arange(len(order)) - np.searchsorted(shared.col[order], shared.col[order])
    order = order[(q_values[order] <= Q_LEVEL) | (place < BEST_LISTED)]
    order = order[np.argsort(p_values[order], kind="stable")]
    overlap, set_size, cluster_size = counts[order].astype(np.int64).T
    names = np.array([matrix.symbols.get(gene, str(gene)) for gene in ids.tolist()], object)
    by_cluster = pd.Series(numbers).groupby(numbers).indices

    def members(row: int, cluster: int) -> str:
        own: Indices = np.asarray(by_cluster[cluster])
        wanted = in_set.indices[in_set.indptr[row] : in_set.indptr[row + 1]]
        return ",".join(sorted(set(names[own[np.isin(genes[own], wanted, kind="table")]])))

    return pd.DataFrame(
        {
            "set": membership.names[shared.row[order]],
            "genes": overlap,
            "p_value": p_values[order],
            "q_value": q_values[order],
            "cluster": shared.col[order].astype(np.int64),
            "set_size": set_size,
            "cluster_size": cluster_size,
            "fold_enrichment": overlap * len(population) / (set_size * cluster_size),
            "members": list(map(members, shared.row[order].tolist(), shared.col[order].tolist())),
        }
    )
