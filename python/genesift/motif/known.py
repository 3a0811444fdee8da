"""Names for motifs: the known ones that they resemble."""

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from genesift import _options
from genesift._core import motif as core
from genesift._options import Taxon
from genesift._runtime.checks import one_of, switch, whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.progress import Progress
from genesift.errors import DataError, OptionError, listed, option_name
from genesift.io.known import KnownMotif, read_known
from genesift.io.text import FilePath
from genesift.matrix import Floats

Known: TypeAlias = FilePath | Mapping[str, ArrayLike]
"""A file in MEME, JASPAR or TRANSFAC format, or matrices (width × 4) by name."""

JASPAR = "JASPAR 2024 CORE"
_NULL_COLUMNS = 2_000


class Match(NamedTuple):
    """A known motif that resembles one of ours.

    Attributes:
        name: The name of its factor.
        id: Its accession.
        p_value: The probability of so good a match by chance anywhere in the collection.
        offset: The column of our motif, from 0, at which it begins.
        strand: "-" if it is its reverse complement that matches.
        counts: Its matrix (width × 4), along our motif's strand.
    """

    name: str
    id: str
    p_value: float
    offset: int
    strand: str
    counts: Floats


class Collection:
    """Known motifs, ready to compare with."""

    def __init__(self, motifs: Sequence[KnownMotif], title: str) -> None:
        self.motifs, self.title = motifs, title
        columns, widths = _stacked([motif.counts for motif in motifs])
        null = columns[:: max(len(columns) // _NULL_COLUMNS, 1)]
        # A few motifs are no sample of what columns look like, so JASPAR's outnumber theirs.
        if len(null) < _NULL_COLUMNS // 2:
            own = np.resize(null, (_NULL_COLUMNS // 2, 4))
            null = np.concatenate([own, _jaspar(None).null_columns])
        self.null_columns: NDArray[np.float32] = np.ascontiguousarray(null)
        self._kernel = core.Collection(columns, widths, self.null_columns)

    def matches(
        self, matrices: Sequence[NDArray[Any]], both_strands: bool, top: int, compute: Compute
    ) -> list[list[Match]]:
        """The best matches of each matrix, the best first."""
        if not matrices:
            return []
        found = self._kernel.compare(
            *_stacked(matrices), both_strands=both_strands, keep=top, runner=compute.runner()
        )
        return [[self._match(*fields) for fields in each] for each in found]

    def _match(self, position: int, p_value: float, offset: int, reverse: bool) -> Match:
        known = self.motifs[position]
        counts = known.counts[::-1, ::-1] if reverse else known.counts
        return Match(known.name, known.id, p_value, offset, "+-"[reverse], counts)


def collection_of(known: Known | None, taxon: Taxon | None) -> Collection:
    """The user's motifs, or else JASPAR's."""
    if known is None:
        return _jaspar(taxon and one_of("taxon", taxon, Taxon))
    if taxon is not None:
        raise OptionError(
            f"{option_name('taxon')} picks from JASPAR, which {option_name('known')} replaces. "
            "Give one of them."
        )
    if isinstance(known, str | os.PathLike):
        return Collection(sorted(read_known(known), key=lambda motif: motif.id), str(known))
    if not isinstance(known, Mapping) or not known:
        raise OptionError("known must be a file of motifs, or a dict of matrices by name.")
    names = sorted(known, key=str)
    matrices = _matrices({name: known[name] for name in names})
    motifs = list(map(KnownMotif, map(str, names), map(str, names), matrices))
    return Collection(motifs, "the given motifs")


def collection_for(alphabet: str, known: Known | None, taxon: Taxon | None) -> Collection | None:
    """What names the motifs of a search. JASPAR's factors bind DNA, so they name none in RNA."""
    collection = collection_of(known, taxon)
    return collection if alphabet == "ACGT" or known is not None else None


def compare_motifs(
    matrices: Mapping[str, ArrayLike] | Iterable[ArrayLike],
    *,
    known: Known | None = None,
    taxon: Taxon | None = None,
    top: int = _options.KNOWN_MATCHES,
    both_strands: bool = True,
    threads: int | None = None,
    progress: Progress = None,
) -> pd.DataFrame:
    """Find the known motifs that are most like each of some matrices.

    Args:
        matrices: Counts or shares of A, C, G and T (width × 4, up to 100 wide), as in
            `Motif.counts`: a list, or a dict by name.
        known: A file in MEME, JASPAR or TRANSFAC format, or a dict of matrices by name. The
            default is JASPAR CORE.
        taxon: Use only this part of JASPAR, such as "vertebrates" or "fungi".
        top: How many matches to give for each matrix.
        both_strands: Whether to try reverse complements too.
        threads: Threads to use; by default all that this job may use.
        progress: True for a bar, or a function of (done, total).

    Returns:
        A row for each match, the best first: the `motif` (its name or position), then the `name`,
        `id`, `p_value`, `offset` and `strand` that `Match` describes.

    Examples:
        >>> import numpy as np
        >>> import genesift as gs
        >>> word = np.eye(4)[["ACGT".index(letter) for letter in "GCGATGAGCT"]]
        >>> gs.compare_motifs([word], taxon="fungi", top=1)["name"].tolist()
        ['TOD6']
    """
    top, both_strands = whole_number("top", top, 1, 10**6), switch("both_strands", both_strands)
    named = dict(matrices.items() if isinstance(matrices, Mapping) else enumerate(matrices))
    queries = _matrices(named)
    if any(len(query) > 100 for query in queries):
        raise DataError("A motif to compare is at most 100 wide. Cut off its flanks.")
    compute = Compute(threads=threads, progress=progress)
    found = collection_of(known, taxon).matches(queries, both_strands, top, compute)
    rows = [(name, *each[:-1]) for name, best in zip(named, found, strict=True) for each in best]
    return pd.DataFrame(rows, columns=["motif", *Match._fields[:-1]])


def _matrices(named: Mapping[Any, ArrayLike]) -> list[Floats]:
    """The matrices, which are checked all at once unless one is at fault."""
    with suppress(TypeError, ValueError):
        matrices = [np.asarray(matrix, dtype=float) for matrix in named.values()]
        counts = np.concatenate([np.zeros((1, 4)), *matrices])
        if all(map(len, matrices)) and 0 <= counts.min() <= counts.max() < np.inf:
            return matrices
    for name, matrix in named.items() if len(named) > 1 else ():
        _matrices({name: matrix})
    raise DataError(f"Give the motif {listed(named)} as a row of four counts for each position.")


def _stacked(matrices: Sequence[NDArray[Any]]) -> tuple[NDArray[np.float32], list[int]]:
    """The letter shares of every column, which are equal where it has no counts, and the widths."""
    counts = np.concatenate(matrices) + 1e-12
    shares = counts / (counts @ np.ones((4, 1)))
    return np.ascontiguousarray(shares, dtype=np.float32), list(map(len, matrices))


@functools.cache
def _jaspar(taxon: Taxon | None) -> Collection:
    with (files("genesift.motif") / "jaspar" / "core.npz").open("rb") as file:
        stored = dict(np.load(file))
    counts, ends = stored["counts"].astype(float), stored["widths"].cumsum().tolist()
    counts.flags.writeable = False
    fields = (stored[key].tolist() for key in ("ids", "names", "taxa", "widths"))
    motifs = [
        KnownMotif(accession, name, counts[end - width : end])
        for accession, name, group, width, end in zip(*fields, ends, strict=True)
        if taxon in (None, group)
    ]
    return Collection(motifs, f"{JASPAR} {taxon}" if taxon else JASPAR)
