"""Matching the names in a sample sheet to the samples of a table."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from genesift import notes
from genesift.errors import DataError, counted, listed

_DIGITS = re.compile("[0-9]+")
_FILE_ENDING = re.compile(
    r"([._-]?(aligned|readspergene)|(^|[._-])(sortedbycoord|sorted|sort|out|markdup|dedup|htseq"
    r"|(feature)?counts?|quant|abundance|genes|isoforms|rna_seq|augmented_star_gene_counts))*"
    r"(\.(bam|sam|cram|cel|txt|tsv|csv|tab|counts?|sf|results|fastq|fq|gz|bz2|xz|zst))*$",
    re.IGNORECASE,
)


def without_ending(name: str) -> str:
    """A file's name without a pipeline's additions: `a_ReadsPerGene.out.tab` as `a`."""
    return _FILE_ENDING.sub("", name, count=1)


def _as_typed(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def _as_r_writes(name: str) -> str:
    """R's `make.names`: `01-T` becomes `X01.T`."""
    name = _as_typed(name)
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")


def _loosely(name: str) -> str:
    name = re.sub(r"[\W_]", ".", _as_typed(name).casefold())
    return re.sub(r"^x?0*(?=\d)", "", name)


def _without_path(name: str) -> str:
    return _loosely(without_ending(re.split(r"[/\\]", name)[-1]) or name)


_SPELLINGS: dict[str, Callable[[str], str]] = {
    "": _as_typed,
    "as R rewrites names": _as_r_writes,
    "apart from case, punctuation and leading zeros": _loosely,
    "without folders and file endings": _without_path,
}


def natural_order(names: Iterable[object]) -> list[int]:
    """The positions that sort names as people do, with `day7` before `day14`."""
    keys = [(_DIGITS.sub(lambda run: run[0].zfill(20), str(name)), str(name)) for name in names]
    return sorted(range(len(keys)), key=keys.__getitem__)


def among(samples: Iterable[str], names: Collection[str]) -> list[bool]:
    """Whether each sample is among `names`, in any spelling that `match` accepts."""
    exact, samples = set(names) - {""}, list(samples)
    others = {sample for sample in samples if sample and sample not in exact} if exact else set()
    spellings = (_loosely, _without_path)
    known = {spell(name) for name in exact for spell in spellings} if others else set()
    exact |= {sample for sample in others if any(spell(sample) in known for spell in spellings)}
    return [sample in exact for sample in samples]


def count_matches(samples: Iterable[str], names: Collection[str]) -> int:
    """How many of the samples are `among` these names."""
    return sum(among(samples, names))


def match(
    samples: Sequence[str],
    names: Sequence[str],
    table: str,
    sheet: str,
    place: Callable[[int], str] | None = None,
) -> list[int]:
    """For each sample, the position of its name in `names`, which are unique.

    A name that is not spelt exactly matches only if nothing else could. `table` and `sheet` name
    the two sides in messages, and `place` says where in the sheet a position is.
    """
    found: dict[int, int] = {}
    for how, spelt in _SPELLINGS.items():
        if len(found) == len(samples):
            break
        used = set(found.values())
        wanted, offered = defaultdict(list), defaultdict(list)
        for at, sample in enumerate(samples):
            if at not in found:
                wanted[spelt(sample)].append(at)
        for at, name in enumerate(names):
            if at not in used:
                offered[spelt(name)].append(at)
        pairs = [(wanted[key], offered[key]) for key in wanted if key in offered]
        for these, those in pairs:
            if len(these) > 1 or len(those) > 1:
                raise DataError(
                    f"{listed(names[at] for at in those)} in {sheet} cannot be matched one to one "
                    f"with {listed(samples[at] for at in these)} in {table}. "
                    "Spell the names alike in both."
                )
            found[these[0]] = those[0]
        if how and pairs:
            (ours,), (theirs,) = pairs[0]
            notes.note(
                f"Matched {counted(len(pairs), 'sample name')} {how}: "
                f'"{names[theirs]}" in {sheet} is "{samples[ours]}" in {table}.'
            )
    if len(found) < len(samples):
        raise _unmatched(samples, names, found, table, sheet, place)
    return [found[at] for at in range(len(samples))]


def _unmatched(
    samples: Sequence[str],
    names: Sequence[str],
    found: dict[int, int],
    table: str,
    sheet: str,
    place: Callable[[int], str] | None,
) -> DataError:
    lacking = [sample for at, sample in enumerate(samples) if at not in found]
    spare = sorted(set(range(len(names))) - set(found.values()))
    have = f"{listed(lacking)} {'has' if len(lacking) == 1 else 'have'} no label"
    if not spare:
        return DataError(
            f"In {table}, {have} in {sheet}. List every sample; to leave one out, give it an "
            "empty class."
        )
    unknown = listed(names[at] for at in spare)
    subject = f"sample {unknown} is" if len(spare) == 1 else f"samples {unknown} are"
    return DataError(
        f"{place(spare[0]) if place else sheet}: {subject} not in {table}, where {have}. "
        "Spell the names alike in both; to leave a sample out, give it an empty class."
    )
