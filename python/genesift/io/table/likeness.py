"""Telling samples from other columns of numbers: samples are alike in their values and names."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import takewhile

import numpy as np
import pandas as pd

from genesift.errors import DataError, listed, option_name
from genesift.io import vocabulary
from genesift.matrix import Floats
from genesift.matrix.sample_names import among

_MAX_ROWS, _MAX_COLUMNS, _MAX_CORRELATED = 1000, 1000, 50
_MIN_ROWS, _MIN_ROWS_TO_CORRELATE = 6, 20
_MIN_SAMPLES, _MIN_GENES = 3, 10
_FOLD, _FOLD_OF_MEASURES = 2.5, 20.0
_SHARE_OR_CORRELATION = 0.5
_WORD, _LETTERS, _DIGITS = re.compile(r"[^\W_]+"), re.compile(r"[^\W\d_]+"), re.compile(r"\d+")


def annotation_among_samples(
    values: Floats, names: list[str], labelled: Collection[str], where: str
) -> set[int]:
    """The columns that are annotation. Raises `DataError` where only the user can tell."""
    listed_ = [at for at, is_listed in enumerate(among(names, labelled)) if is_listed]
    if len(listed_) > 1:
        patterns = {pattern for at in listed_ for pattern in _patterns(names[at])}
        odd = [at for at, name in enumerate(names) if not patterns & _patterns(name)]
        return set(_unlike(values, sorted(set(odd) - set(listed_)), listed_, correlate=True))
    _refuse_several_measures(values, names, where)
    return _annotation(values, names, where, "samples", _MIN_SAMPLES)


def annotation_among_genes(values: Floats, names: list[str], where: str) -> set[int]:
    """As `annotation_among_samples`, for a table whose columns are genes."""
    return _annotation(values, names, where, "genes", _MIN_GENES)


def _annotation(values: Floats, names: list[str], where: str, kind: str, least: int) -> set[int]:
    patterns = [_patterns(name) for name in names]
    counts = Counter(pattern for each in patterns for pattern in each)
    shared = {pattern for pattern in counts if counts[pattern] >= min(3, len(names) // 2)}
    is_odd, everyone = [not each & shared for each in patterns], range(len(names))
    ends = {at for run in (everyone, everyone[::-1]) for at in takewhile(is_odd.__getitem__, run)}
    known = {at for at in everyone if is_odd[at] and vocabulary.may_annotate_genes(names[at])}
    groups = [ends | known]
    if len(names) - len(ends | known) < least:  # The names have no pattern: try each end alone.
        groups = [{0} | known, {len(names) - 1} | known]
    unlike = set()
    for suspects in groups:
        if len(others := [at for at in everyone if at not in suspects]) >= least:
            unlike |= set(_unlike(values, sorted(suspects), others, correlate=kind == "samples"))
    if strays := [names[at] for at in sorted(unlike - known)]:
        without = f"^(?!({'|'.join(re.escape(names[at]) for at in sorted(unlike))})$)"
        raise DataError(
            f"{where}: the values and names of {listed(strays, 12)} are unlike those of the "
            f"{kind}. Say which columns are {kind}: {option_name('sample_columns', without)} "
            f"leaves these out, and {option_name('sample_columns', '.')} keeps them."
        )
    return unlike


def _patterns(name: str) -> set[str]:
    """What a name may share with others: the order of its letters and digits, and its start."""
    form = _DIGITS.sub("0", _LETTERS.sub("a", name))
    return {
        pattern for pattern in (form * ("0" in form), name[:-1][:4] * (len(name) > 4)) if pattern
    }


def _unlike(
    values: Floats,
    suspects: Sequence[int],
    others: Sequence[int],
    *,
    correlate: bool,
    fold: float = _FOLD,
) -> list[int]:
    """The suspects that lie far outside the range of the others in scale, shape or correlation."""
    if not suspects or len(values) < _MIN_ROWS:
        return []
    count, rows = len(suspects), values[:: len(values) // _MAX_ROWS + 1]
    block = rows[:, [*suspects, *others[:: len(others) // _MAX_COLUMNS + 1]]]
    is_set = np.abs(block) > 0
    sizes = np.log(np.abs(block), where=is_set, out=np.zeros_like(block))
    with np.errstate(invalid="ignore"):  # a column of zeros has no scale or shape
        parts = (sizes, is_set & (block % 1 == 0), block < 0)
        measures = [part.sum(axis=0) / is_set.sum(axis=0) for part in parts]
    is_unlike = (np.diff(values[:_MAX_ROWS, suspects], axis=0) == 1).all(axis=0)  # a counter
    for measure, margin in zip(measures, (np.log(fold), *[_SHARE_OR_CORRELATION] * 2), strict=True):
        low, high = np.fmin.reduce(measure[count:]), np.fmax.reduce(measure[count:])
        margin = max(margin, high - low)
        is_unlike |= (measure[:count] < low - margin) | (measure[:count] > high + margin)
    if correlate and len(rows) >= _MIN_ROWS_TO_CORRELATE:
        ranks = pd.DataFrame(block[:, : count + _MAX_CORRELATED]).rank()
        pairs = ranks.corr().mask(np.eye(ranks.shape[1], dtype=bool))
        usual = pairs.iloc[count:].mean().to_numpy()
        is_unlike |= usual[:count] < np.fmin.reduce(usual[count:]) - _SHARE_OR_CORRELATION
    return [suspect for suspect, flag in zip(suspects, is_unlike, strict=True) if flag]


def _refuse_several_measures(values: Floats, names: list[str], where: str) -> None:
    """Refuse names such as `a Intensity`, `a Count`, `b Intensity` and `b Count`.

    `a Tumour` and `a Normal` have that form too, so the words or the values must tell as well.
    """
    if len(names) > 1 and all(map(vocabulary.names_a_measure, names)):
        raise DataError(
            f"{where}: {listed(names)} are measures of one sample. Choose one, as with "
            f"{option_name('sample_columns', f'^{names[0]}$')}."
        )
    columns: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for at, name in enumerate(names):
        for cut in re.finditer(r"[\W_]+", name):
            columns[name[: cut.end()], ""][name[cut.end() :]] = at
            columns["", name[cut.start() :]][name[: cut.start()]] = at
    grids = defaultdict(list)
    for affixes, by_sample in columns.items():
        if len(by_sample) > 1 and not any(map(str.isdigit, _WORD.findall("".join(affixes)))):
            grids[frozenset(by_sample)].append(affixes)
    for samples in sorted(grids, key=lambda each: (-len(each), len("".join(each))))[:10]:
        if len(measures := grids[samples]) < 2:
            continue
        words = [set(_WORD.findall("".join(affixes).lower())) for affixes in measures]
        first, second = (list(columns[affixes].values()) for affixes in measures[:2])
        if any(map(vocabulary.names_a_measure, set.union(*words) - set.intersection(*words))) or (
            _unlike(values, first, second, correlate=False, fold=_FOLD_OF_MEASURES) == first
        ):
            choices = (
                f"^{re.escape(a)}(.+){re.escape(b)}$".replace("\\ ", " ") for a, b in measures
            )
            raise DataError(
                f"{where}: there are {len(measures)} measures for each of {len(samples):,} "
                "samples. Choose one: "
                f"{' or '.join(option_name('sample_columns', c) for c in choices)}."
            )
