from collections.abc import Sequence
from typing import TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["Rows", "parse_rows", "split_lines"]

_Place: TypeAlias = tuple[int, int]

@final
class Rows:
    @property
    def lines(self) -> list[int]: ...
    @property
    def texts(self) -> list[str]: ...
    @property
    def irregular(self) -> list[tuple[int, str]]: ...
    @property
    def missing_words(self) -> int: ...
    @property
    def end(self) -> _Place: ...

def split_lines(
    block: bytes, start: _Place, separator: int, is_last: bool, most: int
) -> tuple[list[tuple[int, str, _Place]], _Place]: ...
def parse_rows(
    block: bytes,
    start: _Place,
    separator: int,
    is_last: bool,
    columns: str,
    mark: int | None,
    missing: Sequence[str],
    values: NDArray[np.float64],
    runner: Runner,
) -> Rows: ...
