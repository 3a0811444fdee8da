"""What genes mean: their symbols, the gene sets that they fill, and the traits that they follow."""

from genesift.annotation.clusters import AnnotatedClusters, ClusterTests
from genesift.annotation.gene_sets import GeneSets, Membership
from genesift.annotation.ranked import competitive_test
from genesift.io.gene_names import GeneNames, with_gene_names

__all__ = [
    "AnnotatedClusters",
    "ClusterTests",
    "GeneNames",
    "GeneSets",
    "Membership",
    "competitive_test",
    "with_gene_names",
]
