"""Trying several numbers of components."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from genesift import notes
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift.errors import OptionError, option_name
from genesift.matrix import Floats
from genesift.mixture.one_class import CLEAR_GAP, LEVEL, class_gaps, one_class_p_value
from genesift.mixture.problem import MAX_COMPONENTS, Problem, Solution

Components: TypeAlias = int | str | range | Sequence[int] | None

NEW_BESIDE_KNOWN = 3
NEW_ALONE = 8
MAX_NEW = 30
RUNNERS_UP = 3
DISTINCT_GAP = 1.0
MIN_DISTINCT = 5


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


class Search(NamedTuple):
    """The fits that succeeded, the one chosen, and the evidence on one class that was needed."""

    fits: list[Solution]
    best: Solution
    class_gap: float | None = None
    p_value: float | None = None

    @property
    def runners_up(self) -> list[Solution]:
        """The next best divisions by BIC, if the samples divide at all."""
        others = [fit for fit in self.fits if fit.components > 1 and fit is not self.best]
        return sorted(others, key=lambda fit: fit.bic)[: RUNNERS_UP * (self.best.components > 1)]


def search(problem: Problem, wanted: Sequence[int], compute: Compute, *, extend: bool) -> Search:
    """Choose among `wanted`. If `extend`, go on past them for as long as the largest wins."""
    fits = [fit for components in wanted if (fit := problem.solve(components))]
    if not fits:
        raise problem.too_many(wanted[0])
    if not extend and (failed := sorted(set(wanted) - {fit.components for fit in fits})):
        notes.note(f"The samples are too few or too alike to fill {failed[0]} components.")
    found = Search(fits, lowest_bic(fits))
    divisions = [fit for fit in fits if fit.components > 1]
    if len(fits) > 1 and not problem.classes:
        gaps = class_gaps(problem.test.values, [fit.labels for fit in divisions])
        if len(divisions) < len(fits):
            found = _with_one_class_tested(found, gaps, problem.test.values, compute)
        found = found._replace(best=_with_distinct_classes(found.best, divisions, gaps))
    top = wanted[-1]
    while (
        extend
        and found.best is lowest_bic(found.fits)
        and found.best.components == top < problem.classes + MAX_NEW
    ):
        top += 1
        if fit := problem.solve(top):
            found = found._replace(fits=[*found.fits, fit], best=lowest_bic([found.best, fit]))
    if len(fits) > 1 and found.best is lowest_bic(found.fits) and found.best.components == top:
        notes.warn(
            f"BIC is lowest at {top} classes, the most that were tried. There may be more: "
            f"widen {option_name('components')}."
        )
    return found


def _with_distinct_classes(best: Solution, fits: list[Solution], gaps: list[Floats]) -> Solution:
    """Go on from `best` to more classes, if each one added is one more that touches no other."""
    distinct = {}
    for fit, gap in zip(fits, gaps, strict=True):
        count = int(np.sum((gap >= DISTINCT_GAP) & (fit.sizes[: len(gap)] >= MIN_DISTINCT)))
        # Two classes have one gap between them.
        distinct[fit.components] = min(count, 1) if fit.components == 2 else count
    for fit in fits if best.components > 1 else ():
        added = fit.components - best.components
        if 0 < added <= distinct[fit.components] - distinct[best.components]:
            best = fit
    return best


def _with_one_class_tested(
    found: Search, gaps: list[Floats], values: Floats, compute: Compute
) -> Search:
    """Overrule BIC where it splits one cloud, or overlooks a class that lies apart."""
    (whole, *divisions), widest = found.fits, [max(0.0, *gap) for gap in gaps]
    found = found._replace(class_gap=round(float(max(widest)), 1))
    if apart := [fit for fit, gap in zip(divisions, widest, strict=True) if gap >= CLEAR_GAP]:
        return found._replace(best=lowest_bic(apart)) if found.best is whole else found
    if found.best is whole:
        return found
    p_value = one_class_p_value(values, compute)
    divides = p_value is not None and p_value <= LEVEL
    return found._replace(best=found.best if divides else whole, p_value=p_value)


def lowest_bic(fits: Sequence[Solution]) -> Solution:
    """The fit that BIC prefers; the smaller of a tie."""
    return min(fits, key=lambda fit: fit.bic)
