"""Columns of numbers that are annotation, though their names are not among the usual ones."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby
from statistics import median

from genesift.io.lines import Lines
from genesift.io.table.header import Top
from genesift.matrix.sample_names import count_matches

_MIN_ROWS, _MIN_SAMPLES, _MAX_AT_AN_EDGE, _SAMPLES_STUDIED = 6, 3, 5, 50


def stray_columns(
    lines: Lines, top: Top, names: list[str], texts: set[int], labelled: Collection[str]
) -> set[int]:
    """The columns that lie among the annotation. Those that only look like it are refused.

    A column is a sample in any case if the sample sheet names it, or if its name has a number.
    """

    def is_unvouched(column: int) -> bool:
        name = names[column]
        return bool(name) and not re.search(r"\d", name) and not count_matches([name], labelled)

    runs = [
        list(run) for is_text, run in groupby(range(len(names)), texts.__contains__) if not is_text
    ]
    main = max(runs, key=len, default=[])
    if len(main) < _MIN_SAMPLES:
        return set()
    for column in _odd_edges(top, main):
        if is_unvouched(column):
            raise lines.fault(
                top.line,
                f'column {column + 1}, "{names[column]}", holds large whole numbers where the '
                "samples hold small fractions. If it is annotation, delete it or call it "
                '"annotation"; if it is a sample, put it on the scale of the others.',
            )
    if not all(re.search(r"\d", names[column]) for column in main):
        return set()
    # Only on the left: after the samples, a note may stand between them and their control.
    left = [column for run in runs for column in run if column < main[0]]
    is_parted = any(
        any(top.columns[column]) for column in texts if left and left[-1] < column < main[0]
    )
    return set(filter(is_unvouched, left)) if is_parted else set()


def _odd_edges(top: Top, run: list[int]) -> Iterator[int]:
    """The columns at either end that hold whole numbers, far above the fractions between them."""
    wholes = {c for c in run[:_MAX_AT_AN_EDGE] + run[-_MAX_AT_AN_EDGE:] if _all_whole(top, c)}
    others = [column for column in run if column not in wholes]
    if not wholes or len(others) < _MIN_SAMPLES:
        return
    values = sorted(abs(x) for c in others[:_SAMPLES_STUDIED] for x in _values(top, c) if x)
    if sum(value % 1 > 0 for value in values) <= len(values) / 2:
        return
    for column in sorted(wholes):
        is_outside = not others[0] < column < others[-1]
        if is_outside and median(_values(top, column)) > 2 * values[len(values) * 9 // 10]:
            yield column


def _all_whole(top: Top, column: int) -> bool:
    values = _values(top, column)
    return len(values) >= _MIN_ROWS and all(value % 1 == 0 for value in values)


def _values(top: Top, column: int) -> list[float]:
    plain = (cell.replace(",", ".") for cell in top.columns[column])
    return [float(cell) for cell in plain if re.fullmatch(r"-?[0-9]+(\.[0-9]*)?", cell)]
