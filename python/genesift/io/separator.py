"""Which character separates the cells of a text file, and how a line splits at it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable

from genesift.io.numbers import is_number
from genesift.io.text import QUOTED_TAB, joined

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}

_QUOTED = re.compile(r'"[^"]*"')
_LINES_JUDGED = 20


def find_separator(texts: list[str], of_numbers: bool, among: Iterable[str]) -> str:
    """The separator, judged on the last lines given, which are past any title."""
    if texts[0].startswith(("^", "!")) and not texts[0].endswith((",", ";")):
        return "\t"  # GEO's metadata can fill all of these lines
    texts = [text for text in texts if not text.startswith("#")] or texts
    if of_numbers and (separator := _between_numbers(texts)):
        return separator
    unquoted = [_QUOTED.sub("x", text) for text in texts[-_LINES_JUDGED:]]
    agreeing: dict[str, int] = {}
    for separator in among:
        counts = Counter(text.count(separator) for text in unquoted if separator in text)
        if counts.total() >= len(unquoted) / 2 and not (separator == " " and agreeing):
            agreeing[separator] = max(counts.values())
    return "\t" if "\t" in agreeing or not agreeing else max(agreeing, key=agreeing.__getitem__)


def _between_numbers(texts: list[str]) -> str | None:
    """Of the separators that lay numbers bare, the one that the header has, or that bares most."""
    bared = {each: _digits_bared(texts[-_LINES_JUDGED:], each) for each in SEPARATORS}
    if bared["\t"]:
        # Bare numbers that were typed or aligned may have any mix of tabs and spaces between them.
        is_mixed = bared[" "] > bared["\t"] and all(map(is_number, texts[-1].split()))
        spaced = (text.split() for text in texts[-_LINES_JUDGED:] if " " in text)
        return " " if is_mixed and any(all(map(is_number, words)) for words in spaced) else "\t"
    rivals = [separator for separator in bared if bared[separator]]
    if len(rivals) < 2:
        return next(iter(rivals), None)
    return max(
        rivals,
        key=lambda each: (_headed_lines(texts, each), _is_in_header(texts, each), bared[each]),
    )


def _is_in_header(texts: list[str], separator: str) -> bool:
    """Whether it parts the line above the numbers too, which tells even if a row is ragged."""
    if separator == " ":
        return False
    tabbed = (with_tabs(text, separator) for text in texts)
    first = next((at for at, line in enumerate(tabbed) if _has_numbers(line)), 0)
    fewest = min(text.count(separator) for text in texts[first:])
    return first > 0 and texts[first - 1].count(separator) >= max(fewest - 1, 1)


def _has_numbers(tabbed: str) -> bool:
    return any(map(is_number, tabbed.split("\t")))


def _digits_bared(texts: list[str], separator: str) -> int:
    """How many characters this separator leaves in cells that are numbers, on lines of a width."""
    if sum(separator in text for text in texts) < len(texts) / 2:
        return 0
    by_width: Counter[int] = Counter()
    for text in texts:
        cells = with_tabs(text, separator).split("\t")
        stride = len(cells) // 100 + 1
        by_width[len(cells)] += stride * sum(len(c) for c in cells[::stride] if is_number(c))
    return max((digits for width, digits in by_width.items() if width > 1), default=0)


def _headed_lines(texts: list[str], separator: str) -> int:
    """The lines of one width at the end, if the first has no numbers and so is their header."""
    tabbed = [with_tabs(text, separator) for text in texts]
    tabs, start = tabbed[-1].count("\t"), len(tabbed) - 1
    while start and tabbed[start - 1].count("\t") == tabs:
        start -= 1
    if (
        start
        and tabs > 1
        and tabbed[start - 1].count("\t") == tabs - 1
        and _has_numbers(tabbed[start])
    ):
        start -= 1  # R's header is a cell short
    if not tabs or start >= len(tabbed) // 2 or _has_numbers(tabbed[start]):
        return 0
    # A row of data that is cut in the wrong places has no numbers either.
    others = set(";|") - {separator}
    if start and any(
        texts[start - 1].count(each) >= texts[start].count(each) > 1 for each in others
    ):
        return 0
    # A title of a few words would pass for a header, and so would a header's spaced names.
    if separator == " " and (
        re.search("[,;|]", texts[start]) or not _has_numbers(tabbed[start + 1])
    ):
        return 0
    return len(tabbed) - start


def with_tabs(text: str, separator: str) -> str:
    """The line with tabs between its cells, and without their quotes."""
    if separator == " ":
        text = text.replace("\t", " ").strip()
    # Quotes mostly end with the ids, and the numbers after them need no parsing.
    end = text.find(separator, text.rindex('"')) if '"' in text else 0
    quoted, plain = (text, "") if end < 0 else (text[:end], text[end:])
    if quoted:
        cells = quoted_cells(quoted, separator) or map(_unquoted, quoted.split(separator))
        quoted = joined(cells)
    if separator == " " and "  " in plain:
        plain = re.sub(" {2,}", " ", plain)
    elif separator != "\t":
        plain = plain.replace("\t", QUOTED_TAB)
    return quoted + plain.replace(separator, "\t")


def quoted_cells(text: str, separator: str) -> list[str] | None:
    """The cells by the rules of CSV, or None if the quotes break them."""
    try:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _unquoted(cell: str) -> str:
    bare = cell.strip()
    return bare[1:-1] if len(bare) > 1 and bare[0] == bare[-1] == '"' else cell
