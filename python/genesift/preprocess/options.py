"""The preprocessing options, and their checks."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, TypeAlias, TypedDict

from genesift._options import Transform
from genesift._runtime.checks import one_of, real_number, switch, whole_number
from genesift.errors import OptionError, listed, option_name

Settings: TypeAlias = Mapping[str, Any]
"""The options that are set, with the automatic choices made."""


class PreprocessOptions(TypedDict, total=False):
    """What to do to a table before a method sees it. All but `transform` are off by default.

    Attributes:
        transform: "auto" (the default) picks by the table's scale; or "none", "log-norm", "log2",
            "log-cpm".
        reference_genes: The ids of the genes that measure each sample's loading.
        missing_code: A value that marks missing cells. "auto" knows one such as −999 by itself.
        floor: Raise lower values to this. If positive, it is also the floor of "log2".
        ceiling: Lower higher values to this.
        genes: Keep the genes with these ids, after normalising on all.
        min_present: Keep genes with at least this share of their values, from 0 to 1.
        min_fold: Keep genes whose max/min exceeds this.
        min_range: Keep genes whose max − min exceeds this.
        over: Keep genes that exceed this value in at least `over_in` samples. This and
            `genes` replace the filter of low counts in "log-norm".
        over_in: The number of samples for `over`; 1 by default.
        min_sd: Keep genes with at least this SD, after the transform.
        min_cv: Keep genes with at least this SD/|mean|.
        max_cv: Keep genes with at most this SD/|mean|.
        most_variable: Keep this many genes with the highest SD, after the transform.
        center_samples: Subtract each sample's mean. By default, "log2" alone does.
        standardise: Give each sample mean 0 and SD 1 over the genes kept.
        center_genes: Subtract each gene's training mean, last of all.
    """

    transform: Transform
    reference_genes: Collection[object] | None
    missing_code: float | None
    floor: float | None
    ceiling: float | None
    genes: Collection[object] | None
    min_present: float | None
    min_fold: float | None
    min_range: float | None
    over: float | None
    over_in: int | None
    min_sd: float | None
    min_cv: float | None
    max_cv: float | None
    most_variable: int | None
    center_samples: bool | None
    standardise: bool
    center_genes: bool


def _gene_ids(option: str, value: object) -> list[str]:
    if isinstance(value, str | bytes) or not isinstance(value, Collection) or not len(value):
        raise OptionError(f"{option_name(option)} must list one gene id or more, not {value!r}.")
    return sorted({str(gene) for gene in value})


_CHECKS: dict[str, Callable[[str, Any], object]] = {
    "transform": partial(one_of, choices=Transform),
    "reference_genes": _gene_ids,
    "missing_code": real_number,
    "floor": real_number,
    "ceiling": real_number,
    "genes": _gene_ids,
    "min_present": partial(real_number, least=0, most=1),
    "min_fold": partial(real_number, least=1),
    "min_range": partial(real_number, least=0),
    "over": real_number,
    "over_in": partial(whole_number, least=1),
    "min_sd": partial(real_number, least=0),
    "min_cv": partial(real_number, least=0),
    "max_cv": partial(real_number, least=0),
    "most_variable": partial(whole_number, least=1),
    "center_samples": switch,
    "standardise": switch,
    "center_genes": switch,
}


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, as JSON types."""
    if unknown := options.keys() - _CHECKS.keys():
        raise OptionError(f"There is no option {listed(sorted(unknown))}.")
    given: dict[str, Any] = {
        name: check(name, options[name])
        for name, check in _CHECKS.items()
        if options.get(name) is not None
    }
    for low, high in (("floor", "ceiling"), ("min_cv", "max_cv")):
        if low in given and high in given and given[low] >= given[high]:
            raise OptionError(
                f"{option_name(low, given[low])} must be below {option_name(high, given[high])}."
            )
    if "over_in" in given and "over" not in given:
        raise OptionError(
            f"{option_name('over_in')} needs {option_name('over')}, the value to exceed."
        )
    return given
