"""Parts A to C of the k-means assignment of CS498CXZ (2005): how much the start matters.

The assignment's own table is lost, so this makes one: three groups of genes in five conditions.
"""

import numpy as np

import genesift as gs
from genesift.kmeans import KMeansResult

SPREAD_OUT = [[2.1, 2.2, 1.0, 3.1, -1.5], [0.5, 1.0, 0.5, -1.5, 3], [-0.5, 0.5, 1.2, 2.2, -3]]
HUDDLED = [[2.1, 2.2, 1.0, 3.1, -1.5], [1.5, 2.3, 0.9, 3.5, -1.9], [1.7, 2.4, 1.2, 3.2, -2.3]]


def make_table() -> np.ndarray:
    """Conditions × genes, with 20 genes around each of the spread-out centroids."""
    rng = np.random.default_rng(255)  # a table on which the huddled start is slow
    genes = np.repeat(SPREAD_OUT, 20, axis=0) + rng.normal(0, 0.8, (60, 5))
    return rng.permutation(genes).round(1).T


def part(title: str, start: list[list[float]], max_iter: int | None) -> KMeansResult:
    result = gs.kmeans_clusters(make_table(), 3, of="genes", centroids=start, max_iter=max_iter)
    print(f"{title}\n{result.plain()}{result.finding()}")
    print("Distortion by iteration:", *result.distortions.round(3), end="\n\n")
    return result


def main() -> tuple[KMeansResult, ...]:
    a = part("A. Five iterations from centroids that lie far apart", SPREAD_OUT, 5)
    b = part("B. Five iterations from centroids that lie together", HUDDLED, 5)
    c = part("C. The start of B, run until nothing changes", HUDDLED, None)
    print(
        "A starts with a centroid in each group, and settles at once. B starts with all three in\n"
        f"one group: after five iterations its distortion is {b.distortion:.2f}, against A's "
        f"{a.distortion:.2f}.\nGiven {c.iterations} iterations, C reaches {c.distortion:.2f}. "
        "On other tables a poor start stays stuck\nfor good, so without centroids genesift takes "
        "the best of ten k-means++ starts."
    )
    return a, b, c


if __name__ == "__main__":
    main()
