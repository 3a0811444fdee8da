"""The table of selection methods. Everything that differs between them is in their rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from genesift._options import METHOD, Method
from genesift._runtime.checks import one_of
from genesift._runtime.compute import Compute
from genesift.errors import OptionError, on_command_line, option_name
from genesift.matrix import Indices
from genesift.selection import auto, gpas, moderated, pairs
from genesift.selection.ranking import Ranking
from genesift.selection.univariate import Sam, SignalToNoise, Statistic


@dataclass(frozen=True)
class Selector:
    """A way to rank genes.

    Attributes:
        label: What the genes "were ranked by" in a methods paragraph.
        rank: A function of `(matrix, design, compute, **options)`.
        citation: The method's source, if it needs one.
        options: The options that the method uses. It refuses all others. With "test" among them,
            it is given the `GeneTest` that every selection makes.
        needs_classes: Whether it refuses a continuous or survival outcome.
        is_search: Whether it searches sets of genes, which takes long and fills every thread.
        order: A quicker way to the order alone, where `rank` does more even without permutations.
    """

    label: str
    rank: Callable[..., Ranking]
    citation: str | None = None
    options: tuple[str, ...] = ("permutations",)
    needs_classes: bool = False
    is_search: bool = False
    order: Callable[..., Indices] | None = None

    @property
    def description(self) -> str:
        """The label with its citation."""
        return f"{self.label} ({self.citation})" if self.citation else self.label


SELECTORS: Mapping[Method, Selector] = {
    "auto": Selector(
        "their best evidence, alone or in a pair or triple",
        auto.rank,
        options=("permutations", "states", "executor", "test"),
        is_search=True,
        order=auto.order,
    ),
    "moderated": Selector(
        "a linear model with moderated variances",
        moderated.rank,
        "Smyth 2004, Stat Appl Genet Mol Biol 3:3",
        options=("test",),
        order=moderated.order,
    ),
    "gpas": Selector(
        "the gene profile association score, GPAS",
        gpas.rank,
        "Yan and Zheng 2008, BMC Genomics 9(S2):S14",
        options=("permutations", "draws", "draw_size", "states", "checkpoint", "executor"),
        is_search=True,
        order=gpas.order,
    ),
    "pairs": Selector(
        "each gene's best score in a scan of all pairs",
        pairs.rank,
        options=("permutations", "states", "executor"),
        is_search=True,
    ),
    "s2n": Selector(
        "the signal-to-noise ratio",
        Statistic(
            "s2n",
            ("signal-to-noise", "signal-to-noise of each class against the rest"),
            pools_from=None,
            test=SignalToNoise,
        ).rank,
        "Golub et al. 1999, Science 286:531",
        needs_classes=True,
    ),
    "t": Selector(
        "Welch's t (F for more than two classes)",
        Statistic("t", ("Welch's t", "F", "t of the slope"), pools_from=3).rank,
    ),
    "correlation": Selector(
        "correlation with the classes",
        Statistic("correlation", ("Pearson's r", "correlation ratio", "Pearson's r")).rank,
    ),
    "sam": Selector(
        "significance analysis of microarrays, SAM",
        Statistic("sam", ("SAM's d", "SAM's multiclass d", "SAM's quantitative d"), test=Sam).rank,
        "Tusher, Tibshirani and Chu 2001, Proc Natl Acad Sci USA 98:5116",
    ),
}


def default_method(*gpas_options: object) -> Method:
    """The method when none is named: GPAS if any of these options of its own is not None."""
    return "gpas" if any(option is not None for option in gpas_options) else METHOD


def checked_options(method: Method, compute: Compute, **options: object) -> dict[str, object]:
    """The options that are not None. One that the method would ignore is refused."""
    selector = SELECTORS[one_of("method", method, Method)]
    given = {name: value for name, value in options.items() if value is not None}
    for name in [*given, *["executor"] * (compute.executor is not None)]:
        if name not in selector.options:
            users = [option_name("method", m) for m, s in SELECTORS.items() if name in s.options]
            typed = "scheduler" if name == "executor" and on_command_line.get() else name
            raise OptionError(
                f"{option_name(typed)} applies only to {' or '.join(users)}, "
                f"not to {option_name('method', method)}."
            )
    return given
