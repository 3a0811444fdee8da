"""Joining class labels to the samples of a table."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from genesift import notes
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.matrix.sample_names import count_matches, match
from genesift.matrix.table import Floats, Indices, Matrix

Labels: TypeAlias = pd.Series | pd.DataFrame | Mapping[Any, object] | ArrayLike
"""A Series or mapping, joined by sample name; a plain sequence, joined by position; or the name
of a column of an AnnData's `obs`."""

MAX_CLASSES = 255
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?")


@dataclass(frozen=True, eq=False)
class Classes:
    """The class of each sample: `names[codes[i]]`. The names are sorted, but for a reference."""

    names: tuple[Any, ...]
    codes: NDArray[np.uint8]

    @classmethod
    def of(cls, labels: list[Any]) -> Classes:
        """The classes that these labels name, if they are fit to be classes."""
        names = _class_names(labels)
        code_of = {name: code for code, name in enumerate(names)}
        return cls(tuple(names), np.array([code_of[label] for label in labels], dtype=np.uint8))

    @property
    def sizes(self) -> Indices:
        """The number of samples in each class."""
        return np.bincount(self.codes, minlength=len(self.names))

    def take(self, positions: Indices) -> Classes:
        """The classes of these samples. Names and codes keep their meaning, so a size may be 0."""
        return Classes(self.names, self.codes[positions])

    def with_first(self, reference: object) -> Classes:
        """The same classes, with this one as the first, against which the others are compared."""
        texts = [str(name) for name in self.names]
        for spelling in (str, str.casefold):
            found = [
                at for at, text in enumerate(texts) if spelling(text) == spelling(str(reference))
            ]
            if len(found) == 1:
                order = np.r_[found, np.delete(np.arange(len(texts)), found)]
                codes = np.argsort(order).astype(np.uint8)[self.codes]
                return Classes(tuple(self.names[at] for at in order), codes)
        raise OptionError(
            f'{option_name("reference")} names "{reference}", but the classes are '
            f"{listed(texts, 20)}."
        )

    def without_empty(self) -> Classes:
        """The classes that have samples, coded from 0."""
        present, codes = np.unique(self.codes, return_inverse=True)
        return Classes(tuple(self.names[code] for code in present), codes.astype(np.uint8))

    def as_series(self, samples: pd.Index) -> pd.Series[Any]:
        """The name of each sample's class."""
        return pd.Series(pd.Index(self.names)[self.codes], index=samples, name="class")


def labels_of(matrix: Matrix, y: Labels) -> list[Any]:
    """The label of each sample of `matrix`, or None where it has none."""
    y = _one_dimensional(matrix, y)
    if isinstance(y, pd.Series) and y.index.equals(matrix.samples):
        values = y.tolist()
    elif isinstance(y, pd.Series) and _both_have_names(matrix, y.index):
        values = _by_name(matrix, y)
    else:
        values = y.tolist()
        if len(values) != len(matrix.samples):
            turned = len(values) == len(matrix.genes)
            raise DataError(
                f"There are {counted(len(values), 'label')} for the "
                f"{counted(len(matrix.samples), 'sample')} of {matrix.source}. "
                + (_TRANSPOSE if turned else "Give one label for each sample.")
            )
    return plain_labels(values)


def plain_labels(values: Sequence[Any]) -> list[Any]:
    """Python's own types, with one spelling for each label, and None where there is none."""
    return with_one_spelling(_plain_values(values))


def as_numbers(labels: Sequence[Any]) -> Floats:
    """Each label as a finite number, or else NaN. Files give numbers as text."""
    numbers = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


_TRANSPOSE = "The labels fit its columns, but rows must be samples: pass the transpose."


def _one_dimensional(matrix: Matrix, y: Labels) -> pd.Series[Any] | NDArray[np.object_]:
    if isinstance(y, str) and (obs := matrix.obs) is not None:
        if y not in obs:
            raise DataError(f'There is no column "{y}" in obs, which has {listed(obs, 12)}.')
        y = obs[y]
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(y, Mapping):
        return pd.Series(list(y.values()), index=list(y), dtype=object)
    if isinstance(y, pd.Series):
        return y
    values = np.asarray(y, dtype=object)
    if values.ndim != 1 and values.shape[1:] != (1,):
        raise DataError(
            "The labels must be a Series or a sequence with one class for each sample, not "
            f"this {type(y).__name__}. To read them from a file, use read_labels."
        )
    return values.reshape(-1)


def _both_have_names(matrix: Matrix, names: pd.Index) -> bool:
    """An array has no names, and nor has pandas's default index beside names of another kind."""
    if not matrix.has_names:
        return False
    samples = matrix.samples
    are_numbered = all(map(pd.api.types.is_integer_dtype, (samples, names)))
    if are_numbered and not (_is_default(names) and len(names) == len(samples)):
        return True
    if _is_default(samples) or _is_default(names):
        return set(map(str, samples)) <= set(map(str, names))
    return True


def _is_default(names: pd.Index) -> bool:
    return pd.api.types.is_integer_dtype(names) and names.equals(pd.RangeIndex(len(names)))


def _by_name(matrix: Matrix, y: pd.Series[Any]) -> list[Any]:
    given: dict[str, Any] = {}
    for name, label in zip(map(str, y.index), _plain_values(y.tolist()), strict=True):
        if given.setdefault(name, label) != label:
            raise DataError(
                f'The labels give sample "{name}" two classes, "{given[name]}" and "{label}". '
                "Keep one."
            )
    samples, names, labels = list(map(str, matrix.samples)), list(given), list(given.values())
    if not count_matches(samples, names) and set(names) & set(map(str, matrix.genes)):
        raise DataError(f"No label names a row of {matrix.source}. {_TRANSPOSE}")
    return [labels[at] for at in match(samples, names, matrix.source, "the labels")]


def _plain_values(labels: Sequence[Any]) -> list[Any]:
    """Python's own types, with None for a missing label and 1 for 1.0."""

    def plain(label: Any) -> Any:
        label = label.item() if isinstance(label, np.generic) else label
        if isinstance(label, bytes):
            label = label.decode(errors="replace")
        if isinstance(label, str):
            return label.strip() or None
        if pd.api.types.is_scalar(label) and pd.isna(label):
            return None
        if isinstance(label, float) and label.is_integer():
            return int(label)
        return label if isinstance(label, int | float) else str(label)

    values = [plain(label) for label in labels]
    if len({isinstance(value, str) for value in values if value is not None}) > 1:
        return [None if value is None else str(value) for value in values]
    return values


def with_one_spelling(labels: Sequence[Any]) -> list[Any]:
    """The labels with "Tumour" and "tumour." as one class, under its commonest spelling."""
    counts = Counter(label for label in labels if isinstance(label, str))
    spellings = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        key = "".join(unicodedata.normalize("NFKC", label).casefold().split())
        spellings[key.rstrip(".,;")].append(label)
    usual = {}
    for key, alike in spellings.items():
        if len(alike) == 1:
            continue
        if len(key) <= 2 and len(spellings) == 1:  # genotypes: AA, Aa and aa
            notes.warn(f"The classes {listed(alike)} differ only in case, and are kept apart.")
        else:
            notes.warn(f'The labels {listed(alike)} are taken as one class, "{alike[0]}".')
            usual.update(dict.fromkeys(alike, alike[0]))
    return [usual.get(label, label) for label in labels]


def are_class_names(names: Sequence[Any]) -> bool:
    """Whether names from a saved file are distinct, and all texts or all numbers."""
    are_texts = all(isinstance(name, str) for name in names)
    are_numbers = all(isinstance(name, int | float) and abs(name) < 1e300 for name in names)
    return (are_texts or are_numbers) and 2 <= len(set(names)) == len(names) <= MAX_CLASSES


def _is_measure(names: list[Any], labels: list[Any]) -> bool:
    """Whether the labels are numbers that few samples share, such as ages. Files give text."""
    numbers = pd.to_numeric(pd.Series(names, dtype=str), errors="coerce")
    if numbers.isna().any():
        return False
    if (numbers % 1 != 0).any() and len(names) > max(len(labels) / 2, 2):
        return True
    unshared = sum(count == 1 for count in Counter(labels).values())
    is_numbering = numbers.max() - numbers.min() < len(names)
    return len(names) > 10 and unshared > len(names) / 5 and not is_numbering


def only_classes(labels: pd.Series[str], classes: Iterable[object] | None) -> pd.Series[str]:
    """The labels, missing outside `classes`. Text that is no class is split at its commas."""
    if classes is None:
        return labels
    known, wanted = set(map(str, labels.dropna())), set()
    for text in map(str, [classes] if isinstance(classes, str) else classes):
        wanted |= {text} if text in known else {part.strip() for part in text.split(",")}
    if unknown := wanted - known:
        raise OptionError(
            f"{option_name('classes')} names {listed(sorted(unknown))}, but the classes are "
            f"{listed(sorted(known), 20) or 'not given'}."
        )
    return labels.where(labels.map(str).isin(wanted))


def _class_names(labels: list[Any]) -> list[Any]:
    names = sorted(set(labels))
    if all(isinstance(name, str) and _NUMBER.fullmatch(name) for name in names):
        names.sort(key=float)  # a file's 2 and 10 are text, but must come as Python's do
    if len(names) < 2:
        found = f'every sample is in the one class "{names[0]}"' if names else "no sample has one"
        raise DataError(f"The labels must hold at least two classes, but {found}. Check them.")
    if _is_measure(names, labels):
        raise DataError(
            f"The labels are continuous ({listed(names, 3)}), not classes. Cut them into groups, "
            f"or to select genes or pairs, use {option_name('continuous', True)}."
        )
    if len(names) > MAX_CLASSES or len(names) == len(labels) > 2:
        raise DataError(
            f"The labels make {len(names):,} classes of {len(labels):,} samples "
            f"({listed(names, 3)}). Give classes that samples share, {MAX_CLASSES} at most."
        )
    return names
