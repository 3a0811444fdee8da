"""The design of a study: its samples, their outcome, groups and nuisance terms."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift import notes
from genesift._core import linear as core
from genesift._options import Q_LEVEL
from genesift._runtime.checks import switch
from genesift._runtime.compute import Compute
from genesift.errors import OptionError, and_list, counted, listed, option_name
from genesift.matrix.arguments import Arguments
from genesift.matrix.confounding import check_comparable
from genesift.matrix.labels import Classes, Labels
from genesift.matrix.outcomes import Continuous, Measure, Survival, ordered_classes
from genesift.matrix.sheet import Column, Columns
from genesift.matrix.shuffles import Shuffles, strata_of
from genesift.matrix.table import Floats, Indices, Matrix, Table, as_matrix, name_order
from genesift.matrix.terms import Term, indicators, linear_model


class Pooling(NamedTuple):
    """The samples to use, the pool of each if any are pooled, and the design of the pools."""

    samples: pd.Index
    pools: Indices | None
    design: Design


@dataclass(frozen=True, eq=False)
class Design:
    """What is known of the samples that have an outcome, which are in name order.

    Attributes:
        samples: Their names.
        classes: Their classes. A measure is cut into ordered classes, from low to high.
        groups: The number of each sample's patient or other source, if samples are not
            independent. Groups are numbered by their first sample, so their names do not matter.
        group_name: What the groups are.
        group_labels: The name of each group, by its number.
        terms: The batches and covariates to adjust for.
        measure: The outcome, if it is a number or a survival time.
        pooled_from: The number of samples before pooling, if these are pools.
    """

    samples: pd.Index
    classes: Classes
    groups: Indices | None = None
    group_name: str | None = None
    group_labels: tuple[str, ...] = ()
    terms: tuple[Term, ...] = ()
    measure: Measure | None = None
    pooled_from: int | None = None

    @classmethod
    def of(
        cls,
        matrix: Matrix,
        y: Labels,
        *,
        group: Column | None = None,
        adjust: Columns | None = None,
        no_group: bool = False,
        no_adjust: bool = False,
        continuous: bool = False,
        event_column: Column | None = None,
    ) -> Design:
        """Join all that is known to the samples of `matrix`, and leave out the unlabelled.

        The sheet that the labels came from gives a group and batches, unless that is turned off.
        """
        if switch("no_group", no_group) and group is not None:
            raise OptionError(
                f"Give {option_name('group')} or {option_name('no_group')}, not both."
            )
        if switch("continuous", continuous) and event_column is not None:
            raise OptionError(
                f"Give {option_name('continuous')} or {option_name('event_column')}, not both."
            )
        given = Arguments(matrix, y, continuous=continuous, event_column=event_column)
        source, terms = given.group_and_terms(
            group, adjust, no_group=no_group, no_adjust=switch("no_adjust", no_adjust)
        )
        design = cls(given.samples, given.classes, terms=terms, measure=given.measure)
        if terms:
            design._check_comparable()
        if source is None:
            return design
        groups, labels = source.values.astype(np.intp), source.levels or ()
        return replace(design, groups=groups, group_name=source.name, group_labels=labels)

    def _check_comparable(self) -> None:
        classes = None if self.measure else self.classes
        is_paired = self.blocks is not None
        check_comparable(self.outcome_columns(), classes, self._group_term, is_paired, self.terms)

    def take(self, positions: Indices) -> Design:
        """The design of the samples at these positions."""
        return replace(
            self,
            samples=self.samples[positions],
            classes=self.classes.take(positions),
            groups=None if self.groups is None else self.groups[positions],
            terms=tuple(term.take(positions) for term in self.terms),
            measure=self.measure and self.measure.take(positions),
        )

    @property
    def is_ordered(self) -> bool:
        """Whether the classes are ranges of a measure."""
        return self.measure is not None

    @cached_property
    def blocks(self) -> Indices | None:
        """The groups, if the outcome is compared within them: most samples must allow that."""
        return self.groups if self._in_mixed_group.mean() > 0.5 else None

    # Pooling

    def pooled(self) -> Pooling:
        """Make one sample of those that share group and outcome, which are not independent.

        Every test runs on the pools. Its permutations then exchange single samples.
        """
        if self.groups is None:
            return Pooling(self.samples, None, self)
        kept = self if self.blocks is not None else self._with_one_outcome_a_group(self.groups)
        assert kept.groups is not None
        pools = pd.factorize(kept.groups * len(self.samples) + kept._outcomes)[0]
        design = kept.take(np.unique(pools, return_index=True)[1])
        is_pooled = len(design.samples) < len(kept.samples)
        design = replace(
            design,
            classes=ordered_classes(design.measure) if design.measure else design.classes,
            terms=tuple(term.pooled(pools) for term in kept.terms),
            pooled_from=len(kept.samples) if is_pooled else None,
        )
        design._check_comparable()
        if is_pooled:
            notes.note(
                f"Pooled the {len(kept.samples):,} samples into {len(design.samples):,}, each of "
                f"one {self.group_name} and one outcome, and named each pool by its first sample."
            )
        if self.blocks is not None and len(alone := self.samples[~self._in_mixed_group]):
            notes.note(
                f"No partner of the same {self.group_name} for {counted(len(alone), 'sample')} "
                f"({listed(alone)}), which therefore add nothing to the comparison."
            )
        return Pooling(kept.samples, pools if is_pooled else None, design)

    def _with_one_outcome_a_group(self, groups: Indices) -> Design:
        """From a group with several outcomes, keep the one whose class has the fewest samples."""
        if not self._in_mixed_group.any():
            return self
        order = np.lexsort((self.classes.sizes[self.classes.codes], groups))
        chosen = self._outcomes[order[np.searchsorted(groups[order], groups)]]
        is_kept = self._outcomes == chosen
        notes.warn(
            f"Too few samples are paired by {self.group_name} to compare within pairs. Kept one "
            f"outcome for each, and left out {counted(int((~is_kept).sum()), 'sample')}: "
            f"{listed(self.samples[~is_kept])}."
        )
        return self.take(np.flatnonzero(is_kept))

    @cached_property
    def _outcomes(self) -> Indices:
        """A number for each distinct outcome."""
        if self.measure is None:
            return self.classes.codes.astype(np.intp)
        return np.unique(self.measure.values, return_inverse=True)[1]

    @cached_property
    def _in_mixed_group(self) -> NDArray[np.bool_]:
        if self.groups is None:
            return np.zeros(len(self.samples), dtype=bool)
        pools = np.unique(self.groups * (self._outcomes.max() + 1) + self._outcomes)
        return np.asarray(np.bincount(pools // (self._outcomes.max() + 1))[self.groups] > 1)

    # The linear model

    def outcome_columns(self) -> Floats:
        """Columns × samples: the measure about its mean, or each class in use but the first."""
        if self.measure is None:
            return indicators(self.classes.codes)[1:]
        return np.asarray(self.measure.values - self.measure.values.mean())[None]

    def model(self) -> core.Model:
        """The blocks, the nuisance terms and the outcome."""
        return linear_model(self.blocks, self.terms, self.outcome_columns())

    def adjusted(self, values: Floats, compute: Compute | None = None) -> Floats:
        """Samples × genes, less what the blocks and terms explain, fitted without the outcome."""
        if self.blocks is None and not self.terms:
            return values
        model = linear_model(self.blocks, self.terms, np.empty((0, len(self.samples))))
        runner = (compute or Compute()).silent().runner()
        return core.residuals(np.ascontiguousarray(values.T), model, None, runner).T

    # Permutations

    @cached_property
    def strata(self) -> Indices:
        """Samples exchange outcomes only within a block, a level of each factor, and a short run
        of the numbers."""
        factors = [term.values.astype(np.intp) for term in self.terms if term.levels is not None]
        numbers = [term.values for term in self.terms if term.levels is None]
        blocks = [] if self.blocks is None else [self.blocks]
        return strata_of([*blocks, *factors], numbers, len(self.samples))

    @cached_property
    def shuffles(self) -> Shuffles:
        """The permutations that respect the design, once it is pooled."""
        return Shuffles(self.strata, self._outcomes)

    def permutation_count(self, asked: int) -> int:
        """See `Shuffles.permutation_count`."""
        return self.shuffles.permutation_count(asked)

    def permutations(
        self, seed: int, purpose: str, which: range, total: int | None = None
    ) -> NDArray[np.uint32]:
        """See `Shuffles.permutations`."""
        return self.shuffles.permutations(seed, purpose, which, total)

    @property
    def least_p_value(self) -> float:
        """The share of the labellings that are the real one, under the same or other names."""
        return (1 if self.measure else self.shuffles.renamings) / self.shuffles.labellings

    @property
    def is_too_small(self) -> bool:
        """Whether so many labellings are as good as the real one that none can be significant."""
        return self.least_p_value >= Q_LEVEL

    # Descriptions

    def describe(self) -> str:
        """How the samples are analysed, as in "paired by donor, adjusted for batch"; or ""."""
        parts = []
        if self.groups is not None:
            ways = [f"pooled (from {self.pooled_from or 0:,} samples)"] * bool(self.pooled_from)
            ways += ["paired"] * (self.blocks is not None)
            parts.append(f"{and_list(ways or ['grouped'])} by {self.group_name or 'group'}")
        if self.terms:
            parts.append(f"adjusted for {and_list(term.name for term in self.terms)}")
        return ", ".join(parts)

    @property
    def parameters(self) -> dict[str, Any]:
        """What is particular to the design, as JSON types."""
        factors = [term.name for term in self.terms if term.levels is not None]
        parameters = {
            "outcome": self.measure and type(self.measure).__name__.lower(),
            "group": self.group_name,
            "paired": self.blocks is not None,
            "pooled_from": self.pooled_from,
            "adjust": [term.name for term in self.terms],
            "factors": factors,
        }
        return {name: value for name, value in parameters.items() if value}

    def to_frame(self) -> pd.DataFrame:
        """A row for each sample: its `class`, its measure, its group and each term."""
        columns = {"class": self.classes.as_series(self.samples).to_numpy()}
        columns |= self.measure.to_columns() if self.measure else {}
        for term in filter(None, (self._group_term, *self.terms)):
            columns.setdefault(term.name, term.shown())
        return pd.DataFrame(columns, index=self.samples)

    @property
    def _group_term(self) -> Term | None:
        if self.groups is None:
            return None
        labels = self.group_labels or tuple(map(str, range(1, self.groups.max() + 2)))
        return Term(self.group_name or "group", self.groups.astype(np.float64), labels)

    def to_json(self) -> dict[str, Any]:
        """The whole design, as JSON types."""
        measure = self.measure and {"name": self.measure.name} | {
            name: column.tolist() for name, column in self.measure.to_columns().items()
        }
        return {
            "samples": self.samples.tolist(),
            "classes": list(self.classes.names),
            "codes": self.classes.codes.tolist(),
            "groups": None if self.groups is None else self.groups.tolist(),
            "group_name": self.group_name,
            "group_labels": list(self.group_labels),
            "terms": [[t.name, t.values.tolist(), t.levels and list(t.levels)] for t in self.terms],
            "measure": measure,
            "pooled_from": self.pooled_from,
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Design:
        """Undo `to_json`. Damage raises KeyError, TypeError, ValueError or OverflowError."""
        samples = pd.Index(list(saved["samples"]))

        def column(values: Any, dtype: type, choices: Sized | None = None) -> NDArray[Any]:
            array: NDArray[Any] = np.array(values, dtype=dtype).reshape(len(samples))
            if not (
                np.isfinite(array) if choices is None else np.isin(array, range(len(choices)))
            ).all():
                raise ValueError("a value of the design is out of range")
            return array

        measure: Measure | None = None
        if (kept := saved["measure"]) and "time" in kept:
            measure = Survival(
                kept["name"], column(kept["time"], float), column(kept["event"], bool)
            )
        elif kept:
            measure = Continuous(kept["name"], column(kept["outcome"], float))
        names, labels = tuple(saved["classes"]), tuple(saved["group_labels"])
        return cls(
            samples,
            Classes(names, column(saved["codes"], np.uint8, names)),
            None
            if saved["groups"] is None
            else column(saved["groups"], np.intp, labels or samples),
            saved["group_name"],
            labels,
            tuple(
                Term(str(name), column(values, float, levels), levels and tuple(levels))
                for name, values, levels in saved["terms"]
            ),
            measure,
            saved["pooled_from"] and int(saved["pooled_from"]),
        )


def labelled(X: Table, y: Labels, **options: Any) -> tuple[Matrix, Design]:
    """The samples of `X` that have a label, with both axes in name order, and their design.

    The `options` are those of `Design.of`.
    """
    matrix = as_matrix(X)
    design = Design.of(matrix, y, **options)
    return matrix.take(matrix.samples.get_indexer(design.samples), name_order(matrix.genes)), design
