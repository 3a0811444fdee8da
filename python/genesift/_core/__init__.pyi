from collections.abc import Callable
from typing import Self, final

__all__ = ["Runner", "__version__", "available_threads", "simd_levels"]
__version__: str

@final
class Runner:
    def __new__(
        cls,
        threads: int,
        progress: Callable[[int, int], object] | None = None,
        simd: str | None = None,
    ) -> Self: ...
    @property
    def threads(self) -> int: ...

def available_threads() -> int: ...
def simd_levels() -> list[str]: ...
