"""The choices that several commands offer. Importing the methods' own would slow `--help`."""

from genesift.cli.params import choice

AXIS = choice("genes", "samples")
METHOD = choice("gpas", "pairs", "s2n", "t", "correlation", "sam")
CLASSIFIER = choice("dlda", "golub", "cells", "mixture")
STATES = choice("auto", "kmeans", "median", "tertiles", "given")
