"""A PBS code, and its use on arrays and streams."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from genesift._core.pbs import Code, Sample, Tally
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.progress import Progress
from genesift._runtime.threads import default_threads
from genesift.errors import DataError, OptionError, option_name
from genesift.io.atomic import write_atomically
from genesift.io.text import FilePath
from genesift.pbs import files
from genesift.pbs.arrays import as_floats, as_sample, as_vectors

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

# One thread reads the stream, and cannot feed more than these.
STREAM_THREADS = 8
DECODED_VALUES = 1 << 15
"""The probabilities that are printed at a time."""


class Errors(NamedTuple):
    """How far vectors are from their letters, as means in bits."""

    distance: float
    """PHAST's measure: the smaller of the two KL divergences."""
    kl: float
    """KL(vector ‖ letter)."""


class Step(NamedTuple):
    """One step of training."""

    action: str
    """One of "grid", "split", "k-means" and "exchange"."""
    region: int | None
    """The region that a split gave a letter to."""
    letters: int
    error: float
    """The mean KL divergence after the step, in bits, with any pseudo-vectors."""


class Summary(NamedTuple):
    """What a stream held."""

    vectors: int
    gaps: int
    error: float | None = None
    """When encoding, the mean distance of a vector from its letter, in bits."""


@dataclass(frozen=True, repr=False, eq=False)
class PbsCode:
    """A table of letters, each a probability vector, that stand for the vectors near them.

    Attributes:
        training_error: The mean distance of the training vectors from their letters, in bits, as
            PHAST measures it. None if the code was not trained or its file does not say.
        training_kl: Likewise, their mean KL(vector ‖ letter).
        arguments: The options that made the code, as the command line spells them.
        steps: The steps of training. A loaded code has none.
    """

    _code: Code
    training_error: float | None = None
    training_kl: float | None = None
    arguments: str = ""
    steps: tuple[Step, ...] = ()

    @property
    def dimension(self) -> int:
        """The length of a vector."""
        return self._code.dimension

    @property
    def nrows(self) -> int:
        """The grid's rows in each dimension."""
        return self._code.nrows

    @property
    def nbytes(self) -> int:
        """The bytes of an encoded position."""
        return self._code.nbytes

    @property
    def size(self) -> int:
        """The number of letters."""
        return self._code.size

    @property
    def gap(self) -> int:
        """The index that stands for a gap."""
        return self._code.gap

    @cached_property
    def letters(self) -> NDArray[np.float64]:
        """The letters, one in each row. The array is read-only."""
        letters = self._code.letters()
        letters.flags.writeable = False
        return letters

    def encode(
        self, probabilities: ArrayLike, *, threads: int | None = None, progress: Progress = None
    ) -> NDArray[np.unsignedinteger[Any]]:
        """The index of each vector's letter, as uint8, uint16 or uint32.

        Args:
            probabilities: A vector in each row, or a single vector. A row of NaN is a gap.
            threads: Threads to use; by default all that this process may.
            progress: True to show progress, or a function of (done, total).
        """
        import numpy as np

        values = as_floats(probabilities, "probabilities")
        vectors = as_vectors(np.atleast_2d(values))
        indices = self._code.encode(vectors, Compute(threads=threads, progress=progress).runner())
        return indices.astype(np.min_scalar_type(self.gap)).reshape(values.shape[:-1])

    def decode(self, indices: ArrayLike | bytes) -> NDArray[np.float64]:
        """The letter of each index, in rows. A gap gives a row of NaN.

        Args:
            indices: What `encode` returned, or the bytes of an encoded file.
        """
        import numpy as np

        checked = self._checked(indices)
        gaps = checked == self.gap
        vectors: NDArray[np.float64] = self.letters.take(checked, axis=0, mode="clip")
        vectors[gaps] = np.nan
        return vectors

    def pack(self, indices: ArrayLike) -> bytes:
        """The bytes of an encoded file.

        Args:
            indices: What `encode` returned.
        """
        big_endian = self._checked(indices).astype(">u4").reshape(-1, 1).view("u1")
        return big_endian[:, 4 - self.nbytes :].tobytes()

    def errors(
        self,
        probabilities: ArrayLike | Sample,
        counts: ArrayLike | None = None,
        *,
        threads: int | None = None,
        progress: Progress = None,
    ) -> Errors:
        """How well the code fits some data, measured as in training.

        Args:
            probabilities: A vector in each row, or what `read_stats` returned.
            counts: The weight of each row; 1 by default.
            threads: Threads to use; by default all that this process may.
            progress: True to show progress, or a function of (done, total).
        """
        runner = Compute(threads=threads, progress=progress).runner()
        return Errors(*self._code.errors(as_sample(probabilities, counts, runner), runner))

    def encode_file(
        self,
        path: FilePath,
        output: BinaryIO,
        *,
        discard_gaps: bool = False,
        threads: int | None = None,
    ) -> Summary:
        """Encode a text file of any length, in constant memory.

        Args:
            path: A file with a vector or `-` on each line. It may be compressed. The name `-`
                is standard input.
            output: An open binary file for the letters.
            discard_gaps: Write nothing for a gap.
            threads: Threads to use; by default all that this process may, up to 8.
        """
        threads = min(default_threads(), STREAM_THREADS) if threads is None else threads
        runner = Compute(threads=threads).runner()
        tally = Tally()
        with files.open_probabilities(path) as blocks:
            for text in blocks:
                output.write(self._code.encode_text(text, not discard_gaps, tally, runner))
        vectors, gaps, error = tally.totals()
        return Summary(vectors, gaps, error / max(vectors, 1))

    def decode_file(
        self,
        path: FilePath,
        output: BinaryIO,
        *,
        start: int = 1,
        end: int | None = None,
        discard_gaps: bool = False,
    ) -> Summary:
        """Decode a file of any length, in constant memory.

        Args:
            path: An encoded file. The name `-` is standard input.
            output: An open binary file for the text, which has a line for each position.
            start: The first position, counting from 1 and counting gaps.
            end: The last position; by default the file's last.
            discard_gaps: Write nothing for a gap.
        """
        start = whole_number("start", start, 1, 2**60)
        end = 2**60 if end is None else whole_number("end", end, 1, 2**60)
        if end < start:
            raise OptionError(f"{option_name('end', end)} is before {option_name('start', start)}.")
        width = self.nbytes
        span = range((start - 1) * width, end * width, DECODED_VALUES // self.dimension * width)
        tally = Tally()
        with files.open_encoded(path, span) as blocks:
            for offset, packed in blocks:
                output.write(self._code.decode_text(packed, offset, not discard_gaps, tally))
        return Summary(*tally.totals()[:2])

    def to_text(self) -> str:
        """The code file, which PHAST's programs read too."""
        remarks = files.Remarks(self.training_error, self.training_kl, self.arguments)
        return files.code_text(self._code, remarks)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the code file, whole or not at all.

        Args:
            path: Where to write it.
        """
        write_atomically(path, self.to_text())

    def _checked(self, indices: ArrayLike | bytes) -> NDArray[np.integer[Any]]:
        import numpy as np

        if isinstance(indices, bytes | bytearray):
            return self._code.unpack(bytes(indices))
        array = np.asarray(indices)
        if not array.size:
            return array.astype(np.uint32)
        if array.dtype.kind not in "iu":
            raise DataError(f"Indices must be whole numbers, but these are {array.dtype}.")
        unknown = np.flatnonzero((array < 0) | ((array >= self.size) & (array != self.gap)))
        if len(unknown):
            raise DataError(
                f"Index {array.flat[unknown[0]]} at position {unknown[0]} is neither a letter "
                f"(0 to {self.size - 1}) nor the gap ({self.gap}). Use the code that made it."
            )
        return array

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as a code file, so that a code can go to other processes."""
        fields = (self.training_error, self.training_kl, self.arguments, self.steps)
        return _from_text, (self.to_text(), *fields)

    def __repr__(self) -> str:
        return (
            f"PbsCode(size={self.size}, dimension={self.dimension}, "
            f"nrows={self.nrows}, nbytes={self.nbytes})"
        )


def _from_text(text: str, *fields: Any) -> PbsCode:
    return PbsCode(files.parse_code(text), *fields)


def load_pbs_code(path: FilePath) -> PbsCode:
    """Read a code file, whether genesift or PHAST wrote it.

    Args:
        path: The file. It may be compressed.

    Examples:
        >>> import tempfile
        >>> import genesift as gs
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     gs.pbs.untrained_pbs_code(4).save(f"{folder}/grid.code")
        ...     gs.load_pbs_code(f"{folder}/grid.code")
        PbsCode(size=175, dimension=4, nrows=7, nbytes=1)
    """
    code, remarks = files.read_code(path)
    return PbsCode(code, *remarks)
