"""Quality threshold (QT) clustering, and the neighbours of a gene, a sample or a class vector."""

from genesift.qt.clustering import Clusters, qt_clusters
from genesift.qt.neighborhood import Neighbors, find_neighbors, neighbors
from genesift.qt.threshold import Null

__all__ = ["Clusters", "Neighbors", "Null", "find_neighbors", "neighbors", "qt_clusters"]
