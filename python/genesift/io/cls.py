"""CLS files, of GenePattern and GSEA: classes or numbers, by position."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from genesift import notes
from genesift.errors import DataError, counted, listed, option_name
from genesift.io.lines import Line, Lines, clean, held
from genesift.io.numbers import BadCellError, NumberParser, as_code
from genesift.matrix import Floats

_SIZE_LINE = re.compile(r"\s*([0-9]{1,9})\s+([0-9]{1,9})(\s+1)?\s*")


def is_numeric_cls(lines: Lines) -> bool:
    return "".join(lines.head[0].text.split()).lower() in ("#numeric", "#continuous")


def is_cls(lines: Lines) -> bool:
    size = _SIZE_LINE.fullmatch(lines.head[0].text)
    if not size or len(lines.head) < 2:
        return False
    second = lines.head[1]
    return second.is_comment() or (len(lines.head) == 2 and len(_words(second)) == int(size[1]))


def read_classes(lines: Lines, rule: str | None) -> list[str]:
    """The class of each sample."""
    size, *rest = held(lines, lines.name)
    samples, classes = map(int, size.text.split()[:2])
    names = None
    if rest[0].is_comment():
        title = rest.pop(0)
        names = _words(Line(title.number, title.text.strip().removeprefix("#").strip()), classes)
        if len(names) != classes:
            raise lines.fault(
                title.number,
                f"{counted(classes, 'class', 'classes')} are declared, but these are named: "
                f"{listed(names, 8)}. Correct the first line, and use no spaces inside a name.",
            )
    tokens = [word for line in rest for word in _words(line, samples)]
    tokens = [token if token in (names or ()) else as_code(token) for token in tokens]
    if len(tokens) != samples:
        raise lines.fault(
            size.number,
            f"the file declares {counted(samples, 'sample')}, but holds "
            f"{counted(len(tokens), 'label')}. Correct one or the other.",
        )
    if names is None or not tokens:
        return tokens
    meaning = _meaning(tokens, names, rule, lines, rest[0].number)
    return [meaning[token] for token in tokens]


def _words(line: Line, expected: int | None = None) -> list[str]:
    """The words of a line; with tabs between them, they may hold spaces."""
    cells = [cell for cell in line.cells() if cell]
    return cells if len(cells) == expected else [clean(word) for word in line.text.split()]


def _meaning(
    tokens: list[str], names: list[str], rule: str | None, lines: Lines, number: int
) -> dict[str, str]:
    """The class that each token stands for."""
    seen = list(dict.fromkeys(tokens))
    spelt = {name.casefold(): name for name in names} | {name: name for name in names}
    named = {token: spelt.get(token) or spelt.get(token.casefold(), "") for token in seen}
    if all(named.values()):
        return named
    if len(seen) > len(names):
        raise lines.fault(
            number,
            f"the labels {listed(seen, 8)} are more than the {len(names)} classes named, "
            f"{listed(names, 8)}. Correct one or the other.",
        )
    by_appearance = dict(zip(seen, names, strict=False))
    other = _by_index(seen, names) or _by_likeness(seen, names)
    if rule == "appearance" or other in (None, by_appearance):
        if other is None:
            pairs = ", ".join(f"{token} is {name}" for token, name in by_appearance.items())
            notes.note(f"In {lines.name}, by order of appearance, {pairs}.")
        return by_appearance
    assert other is not None
    if rule == "index":
        return other
    raise lines.fault(
        number,
        "the labels can be read in two ways. As an index into the class names, "
        f"{_reading(tokens, other)}; by order of first appearance, "
        f"{_reading(tokens, by_appearance)}. Choose with {option_name('cls_rule', 'index')} "
        f"(GenePattern's rule) or {option_name('cls_rule', 'appearance')} (GSEA's).",
    )


def _by_index(seen: list[str], names: list[str]) -> dict[str, str] | None:
    if not all(re.fullmatch(r"[+-]?[0-9]{1,9}", token) for token in seen):
        return None
    if len(seen) == len(names):
        return dict(zip(sorted(seen, key=int), names, strict=True))
    for first in (0, 1):
        if all(0 <= int(token) - first < len(names) for token in seen):
            return {token: names[int(token) - first] for token in seen}
    return None


def _by_likeness(seen: list[str], names: list[str]) -> dict[str, str] | None:
    """The classes that the tokens abbreviate (Ctrl for Control), if that is plain."""

    def abbreviates(token: str, name: str) -> bool:
        short, long = sorted((token.casefold(), name.casefold()), key=len)
        letters = iter(long)
        return short[:1] == long[:1] and all(letter in letters for letter in short)

    fits = {token: [name for name in names if abbreviates(token, name)] for token in seen}
    meaning = {token: found[0] for token, found in fits.items() if len(found) == 1}
    spare = [name for name in names if name not in meaning.values()]
    unknown = [token for token in seen if token not in meaning]
    if not meaning or len(set(meaning.values())) < len(meaning):
        return None
    return meaning | dict(zip(unknown, spare, strict=False))


def _reading(tokens: list[str], meaning: dict[str, str]) -> str:
    sizes = Counter(meaning[token] for token in tokens)
    shown = ", ".join(f"{name} {size}" for name, size in sizes.most_common(8))
    return f"the first sample is {meaning[tokens[0]]} ({shown})"


def read_profiles(lines: Lines) -> dict[str, Floats]:
    """The profiles of a numeric CLS file, by name."""
    words: dict[Line, list[str]] = {}
    for line in held(lines, lines.name)[1:]:
        if line.is_comment():
            title = line
            words[title] = []
        elif not words:
            raise lines.fault(line.number, 'a profile needs a name. Put "#name" above it.')
        else:
            words[title] += line.text.split()
    profiles = {}
    for title, cells in words.items():
        name = " ".join(title.text.strip().removeprefix("#").split())
        if not cells:
            raise lines.fault(title.number, f'the profile "{name}" has no numbers. Add them.')
        try:
            profiles[name] = np.array(NumberParser().parse(cells))
        except BadCellError as bad:
            raise lines.fault(title.number, f'in the profile "{name}", {bad.problem}') from None
    if not profiles:
        raise DataError(f'{lines.name} holds no profile. Add a "#name" line and its numbers.')
    return profiles


def cls_text(labels: Sequence[object]) -> str:
    """A CLS file whose classes are named in order of appearance, so that both rules agree."""
    codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    names: list[str] = []
    for label in codes:
        name = re.sub(r'[\s",;]+', "_", str(label))
        while name in names:
            name += "_"
        names.append(name)
    # Codes beside names that are themselves numbers would be read as those names.
    numbered = any(name.isdigit() for name in names)
    tokens = [names[codes[label]] if numbered else str(codes[label]) for label in labels]
    return f"{len(labels)} {len(names)} 1\n# {' '.join(names)}\n{' '.join(tokens)}\n"
