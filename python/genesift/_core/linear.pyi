from typing import Protocol, Self, TypeAlias, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from genesift._core import Runner

__all__ = ["SUMMARY", "Model", "cox", "fit", "residuals"]

_Floats: TypeAlias = NDArray[np.float64]
_Sparse: TypeAlias = tuple[NDArray[np.uintp], NDArray[np.int32], NDArray[np.floating], int]

@type_check_only
class _Depths(Protocol):
    @property
    def scales(self) -> _Floats: ...
    @property
    def means(self) -> _Floats: ...
    @property
    def dispersion(self) -> float: ...

SUMMARY: int

@final
class Model:
    def __new__(cls, blocks: NDArray[np.uint32], columns: _Floats, tested: int) -> Self: ...

def fit(
    table: _Floats | _Sparse,
    model: Model,
    contrasts: _Floats,
    depths: _Depths | None,
    clip: bool,
    runner: Runner,
) -> _Floats: ...
def residuals(
    by_gene: _Floats, model: Model, depths: _Depths | None, runner: Runner
) -> _Floats: ...
def cox(
    by_gene: _Floats,
    times: _Floats,
    events: NDArray[np.bool_],
    strata: NDArray[np.uint32],
    covariates: _Floats,
    runner: Runner,
) -> _Floats: ...
