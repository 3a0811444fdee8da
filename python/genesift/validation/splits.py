"""Which samples each split of a cross-validation holds out.

A unit is a sample, or a group of samples that must stay together. Units are dealt out within
strata, a stratum being the units that hold the same classes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import sub
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from genesift._options import RANDOM_SPLITS, TRAIN_SHARE
from genesift._runtime import seeds
from genesift._runtime.checks import real_number, whole_number
from genesift._runtime.memory import require_memory
from genesift.errors import DataError, OptionError, listed, option_name
from genesift.matrix import Classes, Design, Indices

TrainSizes: TypeAlias = Sequence[int] | Mapping[Any, int]
Mask: TypeAlias = NDArray[np.bool_]

MIN_TRAINING = 2
"""Samples of each class, since a class needs a spread."""
MAX_SPLITS = 100_000
BYTES_PER_ROLE = 120
"""What the result's tables take for one sample in one split."""


@dataclass(frozen=True)
class Splits:
    """Splits × samples, true where the split holds the sample out."""

    held_out: Mask
    units: Indices
    parameters: Mapping[str, Any]


def make_splits(
    design: Design,
    *,
    seed: int,
    turns: int | None = None,
    train_share: float | None = None,
    train_sizes: TrainSizes | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    leave_one_out: bool = False,
) -> Splits:
    """The splits that the options ask for."""
    classes = design.classes
    units = np.arange(len(classes.codes)) if design.groups is None else design.groups
    _refuse_mixed_schemes(
        turns=turns,
        train_share=train_share,
        train_sizes=train_sizes,
        folds=folds,
        repeats=repeats,
        leave_one_out=leave_one_out or None,
    )
    _refuse_small_classes(classes)
    members = np.zeros((units.max() + 1, len(classes.names)), np.intp)
    np.add.at(members, (units, classes.codes), 1)
    parameters: dict[str, Any]
    if leave_one_out:
        _require_room(len(members), len(units))
        held_out = np.eye(len(members), dtype=bool)
        parameters = {"scheme": "leave-one-out"}
    elif folds is not None:
        folds = whole_number("folds", folds, 2, len(members))
        repeats = whole_number("repeats", 1 if repeats is None else repeats, 1, MAX_SPLITS // folds)
        _require_room(folds * repeats, len(units))
        held_out = _folds(members, folds, _shuffles(seed, len(members), repeats))
        parameters = {"scheme": "k-fold", "folds": folds, "repeats": repeats}
    else:
        turns = whole_number("turns", RANDOM_SPLITS if turns is None else turns, 1, MAX_SPLITS)
        _require_room(turns, len(units))
        strata = _strata(members)
        if train_sizes is None:
            share = TRAIN_SHARE if train_share is None else train_share
            share = real_number("train_share", share, 0.01, 0.99)
            quotas = _quotas(np.bincount(strata), share)
            parameters = {"scheme": "random", "train_share": share}
        else:
            sizes = _checked_sizes(train_sizes, classes, grouped=len(members) < len(units))
            quotas = np.zeros(len(sizes), np.intp)
            quotas[strata[units]] = (members.sum(axis=0) - sizes)[classes.codes]
            named = dict(zip(map(str, classes.names), sizes, strict=True))
            parameters = {"scheme": "random", "train_sizes": named}
        shuffles = _shuffles(seed, len(members), turns)
        held_out = np.array([_draw(members, strata, quotas, order) for order in shuffles])
    _check_splits(held_out, members, classes)
    if len(members) < len(units):
        parameters["groups"] = len(members)
    return Splits(held_out[:, units], units, {**parameters, "turns": len(held_out)})


def _refuse_mixed_schemes(**options: object) -> None:
    given = [name for name, value in options.items() if value is not None]
    schemes = (
        {"turns", "train_share"},
        {"turns", "train_sizes"},
        {"folds", "repeats"},
        {"leave_one_out"},
    )
    if not any(scheme.issuperset(given) for scheme in schemes):
        raise OptionError(
            f"{' and '.join(map(option_name, given))} do not go together. Split at random "
            f"({option_name('turns')}, with {option_name('train_share')} or "
            f"{option_name('train_sizes')}), into folds ({option_name('folds')}, with "
            f"{option_name('repeats')}), or by {option_name('leave_one_out')}."
        )
    if given == ["repeats"]:
        raise OptionError(f"{option_name('repeats')} needs {option_name('folds')}.")


def _refuse_small_classes(classes: Classes) -> None:
    sizes = zip(classes.names, classes.sizes, strict=True)
    if small := [name for name, size in sizes if size <= MIN_TRAINING]:
        raise DataError(
            f"Each class needs {MIN_TRAINING + 1} samples, {MIN_TRAINING} to train on and one "
            f"to hold out, but there are fewer of {listed(small)}. Merge such a class with "
            "another, or leave it out: --classes, or classes= in read_labels, names those to keep."
        )


def _require_room(splits: int, samples: int) -> None:
    require_memory(
        splits * samples * BYTES_PER_ROLE,
        f"Keeping the results of {splits:,} splits of {samples:,} samples",
        f"Use fewer splits, as with {option_name('folds', 10)}.",
    )


def _shuffles(seed: int, units: int, count: int) -> Iterator[Indices]:
    for order in seeds.permutations(seed, "validation splits", units, range(count)):
        yield order.astype(np.intp)


def _strata(members: Indices) -> Indices:
    """Each unit's stratum. Units with a mix of classes all their own share the last one."""
    mixes = [unit.tobytes() for unit in members > 0]
    common = sorted(mix for mix, units in Counter(mixes).items() if units > 1)
    numbers = {mix: number for number, mix in enumerate(common)}
    return np.array([numbers.get(mix, len(common)) for mix in mixes], np.intp)


def _quotas(sizes: Indices, train_share: float) -> Indices:
    """How many units of each stratum to hold out: at least one, and never all."""
    training = np.floor(train_share * sizes + 0.5).astype(np.intp)
    return sizes - np.maximum(np.minimum(training, sizes - 1), 1)


def _draw(members: Indices, strata: Indices, quotas: Indices, order: Indices) -> Mask:
    """Hold out the first units of each stratum, passing over any that training cannot spare."""
    held_out = np.zeros(len(members), bool)
    spare, wanted = (members.sum(axis=0) - MIN_TRAINING).tolist(), quotas.tolist()
    for unit, stratum in zip(order.tolist(), strata[order].tolist(), strict=True):
        if wanted[stratum] and min(left := list(map(sub, spare, members[unit].tolist()))) >= 0:
            held_out[unit], spare = True, left
            wanted[stratum] -= 1
    return held_out


def _folds(members: Indices, folds: int, shuffles: Iterator[Indices]) -> Mask:
    strata = _strata(members)
    splits = []
    for order in shuffles:
        fold = np.empty(len(members), np.intp)
        fold[order[np.argsort(strata[order], kind="stable")]] = np.arange(len(members)) % folds
        splits.append(fold == np.arange(folds)[:, None])
    return np.concatenate(splits)


def _checked_sizes(sizes: TrainSizes, classes: Classes, *, grouped: bool) -> list[int]:
    option = option_name("train_sizes")
    if grouped:
        raise OptionError(
            f"{option} counts samples, but these move in whole groups. Use "
            f"{option_name('train_share')}."
        )
    names = [str(name) for name in classes.names]
    if isinstance(sizes, Mapping):
        by_name = {str(name): size for name, size in sizes.items()}
        sizes = [by_name[name] for name in names] if by_name.keys() == set(names) else []
    if np.ndim(sizes) != 1 or len(sizes) != len(names):
        raise OptionError(
            f"{option} needs one number for each class, by name or in this order: "
            f"{listed(names, 12)}."
        )
    checked = [whole_number("train_sizes", size, MIN_TRAINING) for size in sizes]
    for name, size, total in zip(names, checked, classes.sizes, strict=True):
        if size >= total:
            raise OptionError(
                f'{option} trains on {size:,} of the {total:,} samples of class "{name}", which '
                f"leaves none to test. Unnamed sizes go in this order: {listed(names, 12)}."
            )
    return checked


def _check_splits(held_out: Mask, members: Indices, classes: Classes) -> None:
    tested = np.array([members[split].sum(axis=0) for split in held_out]).max(axis=0)
    for name, total, most in zip(classes.names, classes.sizes, tested, strict=True):
        if total - most < MIN_TRAINING:
            raise DataError(
                f"A split would train on {total - most} of the {total:,} samples of class "
                f'"{name}", and it needs {MIN_TRAINING}. Hold out fewer at a time, or use smaller '
                "groups."
            )
        if not most or not held_out.any(axis=1).all():
            raise DataError(
                f"Too few groups: no sample {'' if most else f'of class {listed([name])} '}can be "
                f"held out and leave {MIN_TRAINING} of each class to train on. Add samples, or "
                "use smaller groups."
            )
