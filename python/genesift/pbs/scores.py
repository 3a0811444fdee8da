"""Log-odds scores for aligning letters and bases."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from genesift._runtime.checks import real_number
from genesift._runtime.memory import require_memory
from genesift.errors import DataError, OptionError
from genesift.pbs.code import PbsCode
from genesift.pbs.tree_model import EQUAL_INPUT, TreeModel

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_BRANCH_LENGTH = 1000.0


def score_matrix(
    model: TreeModel, branch_length: float, code: PbsCode | None = None, *, half: bool = False
) -> NDArray[np.float64]:
    """The log-odds, in bits, that two positions are `branch_length` apart and not unrelated.

    Args:
        model: What `read_tree_model` returned.
        branch_length: The distance, in substitutions per site.
        code: With a code, letters are scored against letters; without, bases against bases.
        half: Score the code's letters (rows) against bases (columns).

    Examples:
        >>> import genesift as gs
        >>> model = gs.pbs.read_tree_model("examples/hky85.mod")
        >>> gs.pbs.score_matrix(model, 0.2)[0].round(2).tolist()
        [1.5, -2.97, -1.15, -2.97]
    """
    import numpy as np

    rows = score_rows(model, branch_length, code, half=half)
    height = code.size if code else len(model.background)
    width = len(model.background) if half else height
    require_memory(
        8 * height * width,
        f"a score matrix of {height:,} by {width:,}",
        "Take it a row at a time from score_rows.",
    )
    return np.fromiter(rows, np.dtype((np.float64, (width,))), height)


def score_rows(
    model: TreeModel, branch_length: float, code: PbsCode | None = None, *, half: bool = False
) -> Iterator[NDArray[np.float64]]:
    """The rows of `score_matrix`, one at a time. The arguments are the same."""
    import numpy as np

    length = real_number("branch_length", branch_length, 0, MAX_BRANCH_LENGTH)
    states = len(model.background)
    if code is None and half:
        raise OptionError("Scoring letters against bases needs a code.")
    if code is not None and code.dimension != states:
        raise DataError(
            f"The model has {states} states, but the code has {code.dimension} dimensions. "
            "Use a model and a code of the same alphabet."
        )
    odds = _transitions(model, length) / model.background
    left = odds if code is None else code.letters @ odds
    right = None if code is None or half else code.letters

    @np.errstate(divide="ignore")  # A change that cannot happen scores minus infinity.
    def scores(row: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.log2(row if right is None else right @ row)

    return map(scores, left)


def _transitions(model: TreeModel, length: float) -> NDArray[np.float64]:
    """The probability of each state (column) at this distance from each state (row)."""
    import numpy as np

    rates = np.array(model.rates)
    if model.name in EQUAL_INPUT:
        # PHAST's closed form. The exponential differs in the sixth decimal, since the frequencies
        # in a file do not quite sum to 1.
        scale = rates[1, 0] - rates[0, 0]
        return np.asarray(np.eye(len(rates)) - np.expm1(-scale * length) * rates / scale)
    from scipy.linalg import expm

    return np.asarray(expm(rates * length).clip(min=0))
