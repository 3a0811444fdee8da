"""Which character separates the cells of a text file, and how a line splits at it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable

from genesift.io.numbers import is_number
from genesift.io.text import QUOTED_TAB, joined

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}

_QUOTED = re.compile(r'"[^"]*"')
_PADDING = re.compile(r"(?<=[,;|\s]) +| +(?=[,;|\t])")
_LINES_JUDGED = 30


def find_separator(texts: list[str], among: Iterable[str]) -> str:
    """The separator on whose number most lines agree. The earlier of `among` wins a tie."""
    if texts[0].startswith(("^", "!")) and not texts[0].endswith((",", ";")):
        return "\t"  # GEO's metadata can fill all of these lines
    texts = [text for text in texts if not text.startswith("#")] or texts
    judged = texts[:_LINES_JUDGED] + texts[_LINES_JUDGED:][-_LINES_JUDGED:]
    if sum("\t" in text for text in judged[len(judged) // 2 :]) > len(judged) / 4:
        # Text holds no tabs, but typed numbers may have any mix of tabs and spaces between them.
        cells = judged[-1].split("\t")
        is_mixed = not all(is_number(cell) for cell in cells if cell.strip())
        return " " if is_mixed and all(map(is_number, judged[-1].split())) else "\t"
    bare = [_PADDING.sub("", _QUOTED.sub("x", text)).strip() for text in judged]
    return max(among, key=lambda separator: _agreement(bare, separator))


def _agreement(texts: list[str], separator: str) -> int:
    """A point for each line with the separator, and another if it has the usual number of them."""
    counts = [text.count(separator) for text in texts]
    widths = Counter(filter(None, counts))
    return widths.total() + max(widths.values(), default=0)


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
