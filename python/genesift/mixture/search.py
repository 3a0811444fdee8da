"""Trying several numbers of components."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from genesift import notes
from genesift._runtime.checks import whole_number
from genesift.errors import OptionError, option_name
from genesift.mixture.problem import MAX_COMPONENTS, Problem, Solution

Components: TypeAlias = int | str | range | Sequence[int] | None

NEW_BESIDE_KNOWN = 3
NEW_ALONE = 8
MAX_NEW = 30


def component_range(components: Components, known: int) -> Sequence[int]:
    """The numbers of components to try first."""
    if components is None:
        return range(known, known + NEW_BESIDE_KNOWN + 1) if known else range(1, NEW_ALONE + 1)
    wanted: Sequence[object]
    if isinstance(components, str):
        span = re.fullmatch(r"\s*(\d{1,9})(?:\s*(?:[-–:]|\.\.)\s*(\d{1,9}))?\s*", components)
        wanted = range(int(span[1]), int(span[2] or span[1]) + 1) if span else ()
    elif isinstance(components, tuple) and len(components) == 2:
        first, last = (whole_number("components", end) for end in components)
        wanted = range(first, last + 1)
    else:
        wanted = components if isinstance(components, Sequence) else [components]
    if not len(wanted):
        raise OptionError(
            f"{option_name('components')} must be a number or a rising range such as 2-5, "
            f"not {components!r}."
        )
    numbers = sorted({whole_number("components", number, 1, MAX_COMPONENTS) for number in wanted})
    if numbers[0] < known:
        raise OptionError(
            f"{option_name('components')} counts the {known} known classes too, so it must be at "
            f"least {known}, not {numbers[0]}."
        )
    return numbers


def search(problem: Problem, wanted: Sequence[int], *, extend: bool) -> list[Solution]:
    """The fits that succeed. If `extend`, go on past `wanted` for as long as the largest wins."""
    fits = [fit for components in wanted if (fit := problem.solve(components))]
    if not fits:
        raise problem.too_many(wanted[0])
    if not extend and (failed := sorted(set(wanted) - {fit.components for fit in fits})):
        notes.note(f"The samples are too few or too alike to fill {failed[0]} components.")
    top = wanted[-1]
    while extend and lowest_bic(fits).components == top < problem.classes + MAX_NEW:
        top += 1
        if fit := problem.solve(top):
            fits.append(fit)
    if len(fits) > 1 and lowest_bic(fits).components == top:
        notes.warn(
            f"BIC is lowest at {top} classes, the most that were tried. There may be more: "
            f"widen {option_name('components')}."
        )
    return fits


def lowest_bic(fits: Sequence[Solution]) -> Solution:
    """The fit that BIC prefers; the smaller of a tie."""
    return min(fits, key=lambda fit: fit.bic)
