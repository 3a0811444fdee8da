"""The choices and defaults of the options, for the Python calls and the command line alike.

This module imports only the standard library, so that `--help` stays quick.
"""

from typing import Final, Literal, TypeAlias

SEED: Final = 0

# Reading tables

Axis: TypeAlias = Literal["genes", "samples"]
MergeRule: TypeAlias = Literal["mean", "median", "sum", "max", "highest"]
TableFormat: TypeAlias = Literal["tsv", "gct"]
ClsRule: TypeAlias = Literal["index", "appearance"]

# Preprocessing

Transform: TypeAlias = Literal["auto", "none", "log-norm", "log2", "log-cpm"]
StateScheme: TypeAlias = Literal["auto", "kmeans", "median", "tertiles", "given"]

# Selecting genes

Method: TypeAlias = Literal["auto", "moderated", "gpas", "pairs", "s2n", "t", "correlation", "sam"]
METHOD: Final = "auto"
STATE_PERMUTATIONS: Final = 400
SET_PERMUTATIONS: Final = 20
UNIVARIATE_PERMUTATIONS: Final = 400
Q_LEVEL: Final = 0.1
"""The greatest q-value that a result calls significant."""

# GPAS

DRAWS_PER_GENE: Final = 100
MIN_DEFAULT_DRAWS: Final = 2_000
MAX_DEFAULT_DRAWS: Final = 500_000
DRAWS_RULE: Final = f"{DRAWS_PER_GENE} a gene, from {MIN_DEFAULT_DRAWS:,} to {MAX_DEFAULT_DRAWS:,}"
DRAW_SIZE: Final = 10
GPAS_PERMUTATIONS: Final = 20
CHECKPOINT_SECONDS: Final = 60.0

# Pairs

PAIR_PERMUTATIONS: Final = 99
TOP_PAIRS: Final = 1000

# Classifying and validating

Classifier: TypeAlias = Literal["lda", "dlda", "golub", "cells", "mixture"]
CLASSIFIER: Final = "lda"
SignatureMethod: TypeAlias = Literal["lda", Method]
COMPARED_WITH_GPAS: Final = ("gpas", "s2n", "t")
SIGNATURE_GENES: Final = 50
LDA_GENES: Final = 1000
RANDOM_SPLITS: Final = 15
TRAIN_SHARE: Final = 0.77

# Discovering classes

Init: TypeAlias = Literal["hartigan", "kmeans++", "random"]
INIT: Final = "hartigan"
EM_PRIOR: Final = True
EM_STARTS: Final = 100
EM_MAX_ITER: Final = 200
EM_TOL: Final = 1e-5
REFITS: Final = 50
CLASSIFICATION_GENES: Final = 100
DISCOVERY_GENES: Final = 200

# Clustering

QtRule: TypeAlias = Literal["radius", "diameter"]
Similarity: TypeAlias = Literal["pearson", "spearman", "jackknife"]
ThresholdRule: TypeAlias = Literal["auto", "noise", "butte"]
QT_RULE: Final = "radius"
SIMILARITY: Final = "pearson"
MIN_CLUSTER_SIZE: Final = 2
MIN_MODULE_SIZE: Final = 5
NEIGHBOR_PERMUTATIONS: Final = 1000
KMEANS_STARTS: Final = 10
KMEANS_TOLERANCE: Final = 0.0

# Motifs

MotifMethod: TypeAlias = Literal["em", "simple-consensus"]
SiteModel: TypeAlias = Literal["zoops", "any"]
Taxon: TypeAlias = Literal[
    "vertebrates", "plants", "insects", "fungi", "nematodes", "urochordates", "diatoms"
]
MOTIFS: Final = 3
KNOWN_MATCHES: Final = 3
UPSTREAM: Final = 500
AROUND_SUMMIT: Final = 100
MIN_CLUSTER_PROMOTERS: Final = 10
MIN_MOTIF_WIDTH: Final = 6
MAX_MOTIF_WIDTH: Final = 24
MOTIF_SHUFFLES: Final = 20
CONSENSUS_MOTIFS: Final = 10
CONSENSUS_WIDTH: Final = 8
CONSENSUS_BACKGROUND: Final = (0.35, 0.15, 0.15, 0.35)

# PBS codes

PBS_BYTES: Final = 1
