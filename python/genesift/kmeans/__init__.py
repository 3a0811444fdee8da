"""k-means clustering of genes or samples."""

from genesift.kmeans.clustering import kmeans_clusters
from genesift.kmeans.result import KMeansResult

__all__ = ["KMeansResult", "kmeans_clusters"]
