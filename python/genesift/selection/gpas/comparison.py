"""Whether two saved searches are parts of one run."""

from collections.abc import Iterable

import numpy as np

from genesift.errors import listed, option_name
from genesift.matrix import Design
from genesift.preprocess import PreprocessOptions
from genesift.selection.gpas.checkpoint import Saved

_OPTIONS = (
    "seed",
    "permutations",
    "draw_size",
    "states",
    "reference",
    *PreprocessOptions.__annotations__,
)


def differences(earlier: Saved, now: Saved) -> list[str]:
    """How two searches differ, but for their draws and shards; empty if their counts add up."""
    before, after = earlier.settings(), now.settings()
    changes = [
        f"{option_name(name)} was {_shown(before.get(name))}"
        for name in _OPTIONS
        if before.get(name) != after.get(name)
    ]
    change = _design_change(earlier.summary.design, now.summary.design)
    if changes or change:
        return changes or [change]
    if earlier.search.study.is_enumerated != now.search.study.is_enumerated:
        return ["another version of genesift shuffled the labels"]
    return [] if _have_one_table(earlier, now) else ["the table differs"]


def _shown(value: object) -> str:
    return (
        "not given" if value is None else listed(value) if isinstance(value, list) else str(value)
    )


def _design_change(before: Design, after: Design) -> str:
    if before.describe() != after.describe():
        return f"the samples were {before.describe() or 'neither grouped nor adjusted'}"
    if _texts(before.samples) != _texts(after.samples):
        return "the table or the labels have other samples"
    first, second = before.to_json(), after.to_json()
    if _texts(before.classes.names) != _texts(after.classes.names) or any(
        first[part] != second[part] for part in ("codes", "measure")
    ):
        return "the labels differ"
    if any(first[part] != second[part] for part in ("groups", "terms")):
        return "the groups or the values adjusted for differ"
    return ""


def _have_one_table(earlier: Saved, now: Saved) -> bool:
    (a, first), (b, second) = earlier, now
    return (
        _texts(a.genes) == _texts(b.genes)
        and np.array_equal(first.study.varying, second.study.varying)
        and np.array_equal(first.study.states, second.study.states)
        and (
            # Version 1 stores Welch's t, and later versions the moderated t.
            earlier.has_effects != now.has_effects
            # Another machine's logarithms may differ in the last bit.
            or np.allclose(a.t_scores, b.t_scores, rtol=1e-9, atol=1e-9, equal_nan=True)
        )
    )


def _texts(names: Iterable[object]) -> list[str]:
    return [str(name) for name in names]
