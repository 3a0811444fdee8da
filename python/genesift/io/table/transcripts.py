"""Summing transcripts by gene, as tximport's `lengthScaledTPM` does (Soneson et al. 2015)."""

import numpy as np
import pandas as pd

from genesift import notes
from genesift.errors import DataError, counted, listed
from genesift.io.lines import held, open_lines
from genesift.io.text import FilePath
from genesift.matrix import Floats, Indices, match_ids

_IDS_TRIED = 1000


def gene_counts(
    transcripts: list[str], counts: Floats, abundances: Floats, lengths: Floats, tx2gene: FilePath
) -> tuple[list[str], Floats]:
    """The genes, and samples × genes: counts that no change of isoform has made longer or shorter.

    A gene's abundance is multiplied by its mean length over the samples, and each sample is then
    scaled back to its number of reads.
    """
    if not all(((each >= 0) & (each < 1e15)).all() for each in (counts, abundances, lengths)):
        raise DataError(
            "Transcripts cannot be summed, as a count, abundance or length is missing or out of "
            "range. Check that each sample had reads, and that its file is whole."
        )
    rows, names = _genes_of(transcripts, tx2gene)
    codes, genes = pd.factorize(np.array(names, dtype=object), sort=True)

    def by_gene(values: Floats) -> Floats:
        return np.array([np.bincount(codes, sample[rows]) for sample in values])

    abundance, weighted = by_gene(abundances), by_gene(abundances * lengths)
    with np.errstate(divide="ignore", invalid="ignore"):
        length, is_seen = weighted / abundance, abundance > 0
        # Where a gene is not seen, its length is the geometric mean of the others.
        usual = np.exp(_sum(np.log(np.where(is_seen, length, 1))) / is_seen.sum(axis=0))
        mean_length = _sum(np.where(is_seen, length, usual)) / len(length)
        scaled = np.where(is_seen, abundance * mean_length, 0)
        factors = by_gene(counts).sum(axis=1) / scaled.sum(axis=1)
    return genes.tolist(), scaled * np.nan_to_num(factors)[:, None]


def _sum(by_sample: Floats) -> Floats:
    """The sum over the samples, the same whatever their order."""
    total: Floats = np.sort(by_sample, axis=0).sum(axis=0)
    return total


def _genes_of(transcripts: list[str], path: FilePath) -> tuple[Indices, list[str]]:
    """The positions of the transcripts that the file lists, and the gene of each."""
    with open_lines(path, separators="\t,; ") as lines:
        rows = [line.cells() for line in held(lines, path) if not line.is_comment()]
    width = len(rows[-1]) if rows else 0
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    # An index made from GENCODE's FASTA keeps the whole header line, with bars, as the name.
    names = [name.partition("|")[0] if name.startswith("ENS") else name for name in transcripts]
    tried = names[:: len(names) // _IDS_TRIED + 1]
    shared = [int((match_ids(tried, column) >= 0).sum()) for column in columns]
    if width < 2 or not any(shared):
        raise DataError(
            f"{path} must have a column of transcripts, such as {listed(names, 2)}, and one of "
            f"their genes, but its last row is {listed(rows[-1] if rows else ())}."
        )
    at = int(np.argmax(shared))
    genes = next((c for c in columns[at + 1 :] + columns[:at][::-1] if len(set(c)) < len(c)), None)
    genes = genes or columns[at + 1 if at + 1 < width else at - 1]
    found = match_ids(names, columns[at]).tolist()
    kept = [row for row, place in enumerate(found) if place >= 0 and genes[place] not in ("", "NA")]
    if len(kept) < len(names):
        say = notes.warn if len(kept) < 0.9 * len(names) else notes.note
        say(f"Left out {counted(len(names) - len(kept), 'transcript')} with no gene in {path}.")
    if not kept:
        raise DataError(f"{path} gives no gene for any transcript. Check its columns.")
    return np.array(kept), [genes[found[row]] for row in kept]
