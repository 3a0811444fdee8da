"""From a caller's arguments to the parts of a design, for the samples that have an outcome."""

from __future__ import annotations

from typing import Any

import numpy as np

from genesift import notes
from genesift.errors import DataError, counted, listed, option_name
from genesift.matrix import roles
from genesift.matrix.labels import Classes, Labels, labels_of, plain_labels
from genesift.matrix.outcomes import Continuous, Measure, Survival, ordered_classes
from genesift.matrix.sheet import Column, Columns, Sheet, Variable
from genesift.matrix.table import Indices, Matrix, name_order
from genesift.matrix.terms import Term


class Arguments:
    """Reads the outcome at once, then the group and the terms. No column is used twice."""

    def __init__(
        self, matrix: Matrix, y: Labels, *, continuous: bool, event_column: Column | None
    ) -> None:
        name = y if isinstance(y, str) else getattr(y, "name", None)
        outcome = [Variable(name if isinstance(name, str) else "outcome", labels_of(matrix, y))]
        self._sheet = Sheet(matrix, y)
        if event_column is not None:
            outcome.append(self._sheet.variable("event_column", event_column, "event"))
        self._kept = _with_outcome(matrix, outcome)
        self.samples = matrix.samples[self._kept]
        label, *event = map(self._taken, outcome)
        self.measure: Measure | None = None
        if event or continuous:
            self.measure = Survival.of(label, *event) if event else Continuous.of(label)
        self.classes = ordered_classes(self.measure) if self.measure else Classes.of(label.values)
        self._codes = self.classes.codes.astype(np.intp)
        self._unused = {
            name: column.iloc[self._kept]
            for name, column in self._sheet.columns.items()
            if not any(self._holds(name, variable) for variable in (label, *event))
        }

    def group_and_terms(
        self, group: Column | None, adjust: Columns | None, *, no_group: bool, no_adjust: bool
    ) -> tuple[Term | None, tuple[Term, ...]]:
        """The groups as a factor, and the terms: those given, then the sheet's own."""
        source = None if group is None else self._sheet.variable("group", group, "group")
        covariates = self._sheet.variables("adjust", adjust)
        for variable in filter(None, (source, *covariates)):
            self._unused.pop(variable.name, None)
        found = None
        if source is None and not no_group:
            found = roles.group_column(self._unused, None if self.measure else self._codes)
            source = None if found is None else self._default("group", found, "Grouped samples by")
        batches = [] if no_adjust else roles.batch_columns(self._unused)
        covariates += [self._default("adjust", name, "Adjusted for") for name in batches]
        groups = None if source is None else self._groups(source, is_default=found is not None)
        terms = tuple(self._term(each, is_default=each.name in batches) for each in covariates)
        if not no_adjust:
            self._note_followers()
        return groups, terms

    def _taken(self, variable: Variable) -> Variable:
        return variable._replace(values=[variable.values[at] for at in self._kept])

    def _holds(self, name: str, variable: Variable) -> bool:
        """Whether the variable is this column. A Series keeps its name when it is recoded."""
        column = self._sheet.columns[name].iloc[self._kept]
        if name == variable.name:
            with notes.sent_to():
                return len(set(plain_labels(column.unique().tolist()))) == len(set(variable.values))
        cells: Any = zip(column, variable.values, strict=True)
        return all(str(cell) == str(value) for cell, value in cells)

    def _default(self, option: str, name: str, done: str) -> Variable:
        del self._unused[name]
        off = option_name(f"no_{option}", True)
        notes.note(f'{done} the column "{name}"; {off} turns that off.')
        return self._sheet.variable(option, name, name)

    def _groups(self, source: Variable, *, is_default: bool) -> Term:
        groups = Term.factor(source.name, self._taken(source).values)
        if len(lacking := self.samples[np.isnan(groups.values)]):
            given = f'"{source.name}"' if is_default else option_name("group")
            other = f", or use {option_name('no_group', True)}" if is_default else ""
            raise DataError(
                f"{given} gives no group for {listed(lacking)}. "
                f"Give a sample that stands alone a group of its own{other}."
            )
        return groups

    def _term(self, covariate: Variable, *, is_default: bool) -> Term:
        term = Term.of(self._taken(covariate))
        if len(lacking := self.samples[np.isnan(term.values)]):
            other = (
                f"use {option_name('no_adjust', True)}" if is_default else "do not adjust for it"
            )
            raise DataError(
                f'"{term.name}" is missing for {counted(len(lacking), "sample")} '
                f"({listed(lacking)}). Fill it in, empty the label to leave a sample out, or "
                f"{other}."
            )
        return term

    def _note_followers(self) -> None:
        found = [name for name, cells in self._unused.items() if roles.follows(cells, self._codes)]
        if found:
            notes.note(
                f"Not adjusted for, although varying with the outcome: {listed(found, 10)}. Use "
                f"{option_name('adjust')} for a column that is a cause, and not an effect, of it."
            )


def _with_outcome(matrix: Matrix, outcome: list[Variable]) -> Indices:
    """The positions, in name order, of the samples that have every part of the outcome."""
    order = name_order(matrix.samples)
    known = np.all([[value is not None for value in part.values] for part in outcome], axis=0)
    if len(lacking := matrix.samples[order[~known[order]]]):
        what = "label" if len(outcome) == 1 else "time or no event"
        notes.note(f"Left out {counted(len(lacking), 'sample')} with no {what}: {listed(lacking)}.")
    return np.asarray(order[known[order]])
