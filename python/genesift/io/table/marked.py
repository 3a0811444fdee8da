"""The formats that announce themselves: GCT, RES, and GEO's series matrix and DataSet SOFT."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from genesift.errors import DataError, counted
from genesift.io.lines import Line, Lines, held, trimmed
from genesift.io.table.body import lacks_marker
from genesift.io.table.model import Layout

_GEO_FIELDS = ("title", "source_name_ch1", "source_name_ch2", "description", "organism_ch1")


def marked_layout(lines: Lines) -> Layout | None:
    """The layout of a file in one of these formats, or else None."""
    first = lines.head[0].text.strip().lower()
    if re.fullmatch(r"#\s*1\.[23]", first):
        return _gct(lines)
    if first.startswith(("!series_", "!sample_")):
        return _series_matrix(lines)
    if re.match(r"\^[a-z]+ *=", first):
        return _dataset_soft(lines)
    if first.startswith("description\taccession"):
        # The line of scan descriptions may be empty, and then the size comes next.
        for at, line in enumerate(lines.head[:3]):
            if re.fullmatch(r" *[0-9]{1,12}\s*", line.text):
                return _res(lines, at)
    return None


def _gct(lines: Lines) -> Layout:
    body = iter(lines)
    version, size, header = (_next_line(body, lines) for _ in range(3))
    words = size.text.split()
    if len(words) not in (2, 4) or not all(re.fullmatch("[0-9]{1,12}", word) for word in words):
        raise lines.fault(
            size.number, "a GCT file gives its numbers of rows and samples here. Add that line."
        )
    rows, samples, gene_facts, sample_facts = [*map(int, words), 1, 0][:4]
    names = trimmed(header.cells())
    if len(names) != 1 + gene_facts + samples:
        raise lines.fault(
            size.number,
            f"the file declares {counted(samples, 'sample')}, but its header holds "
            f"{max(len(names) - 1 - gene_facts, 0):,}. Correct this line, or download it again.",
        )
    facts = {}
    for line in held(islice(body, sample_facts), lines.name):
        cells = line.cells()
        facts[cells[0]] = _padded(cells[1 + gene_facts :], samples)
    return Layout(
        format=f"GCT {version.text.strip()[-3:]}",
        header=names,
        header_line=header.number,
        numbers=list(range(1 + gene_facts, len(names))),
        ids=[0],
        column_facts=facts,
        declared_rows=(size.number, rows),
    )


def _res(lines: Lines, size_at: int) -> Layout:
    """Description, id, then a value and a call for each sample, under three lines of header."""
    header, *_scans, size = islice(lines, size_at + 1)
    names = [*trimmed(header.cells()), ""]
    return Layout(
        format="RES",
        header=names,
        header_line=header.number,
        numbers=list(range(2, len(names), 2)),
        ids=[1],
        unread=range(3, len(names), 2),
        declared_rows=(size.number, int(size.text.strip())),
        set_aside=["the call columns"],
    )


def _series_matrix(lines: Lines) -> Layout:
    body = iter(lines)
    metadata = held(_until("!series_matrix_table_begin", body, lines), lines.name)
    header = _next_line(body, lines)
    names = trimmed(header.cells())
    count = len(names) - 1
    traits: dict[str, list[str]] = defaultdict(lambda: [""] * count)
    others = {}
    for key, *cells in map(Line.cells, metadata):
        field = key.lower().removeprefix("!sample_")
        if field in _GEO_FIELDS:
            others[field] = _padded(cells, count)
        elif field.startswith("characteristics"):
            # One line can hold a different trait for each sample, so each cell names its own.
            for sample, cell in enumerate(cells[:count]):
                for trait, value in _traits(cell, field):
                    name = trait
                    while traits[name][sample] not in ("", value):
                        name += "+"
                    traits[name][sample] = value
    return Layout(
        format="GEO series matrix",
        header=names,
        header_line=header.number,
        end_marker="!series_matrix_table_end",
        numbers=list(range(1, len(names))),
        ids=[0],
        column_facts={**traits, **{k: v for k, v in others.items() if k not in traits}},
        if_empty=f"It lists {counted(count, 'sample')}, but GEO keeps the counts of an RNA-seq "
        "series in its supplementary files. Use those as the table; this file can give the labels.",
    )


def _traits(cell: str, field: str) -> list[tuple[str, str]]:
    """The traits of `tissue: liver`, or of `sex: F; tissue: liver`, or of a bare value."""
    # Brackets may explain the codes, as in `event (1:yes; 0:no): 1`.
    masked = re.sub(r"\([^()]*\)|\[[^][]*\]", lambda inside: "_" * len(inside[0]), cell)
    if ":" not in masked:
        return [(field, cell)] if cell else []
    trait = "([^:;]*):([^;]*)" if all(":" in part for part in masked.split(";")) else "([^:]*):(.*)"
    channel = " (ch2)" if field.endswith("ch2") else ""
    return [
        (cell[slice(*found.span(1))].strip() + channel, cell[slice(*found.span(2))].strip())
        for found in re.finditer(trait, masked)
    ]


def _dataset_soft(lines: Lines) -> Layout:
    if any(re.match(r"(?i)\^(series|platform|sample) *=", line.text) for line in lines.head):
        raise DataError(
            f"{lines.name} is the SOFT file of a GEO series, platform or sample, which holds "
            "no single table. Use the series matrix file, or a DataSet's (GDS) SOFT file."
        )
    body = iter(lines)
    sections: list[dict[str, str]] = []
    for line in held(_until("!dataset_table_begin", body, lines), lines.name):
        key, _, value = (part.strip() for part in line.text.partition("="))
        if key.startswith("^"):
            sections.append({})
        sections[-1][key.lower()] = value
    header = _next_line(body, lines)
    names = trimmed(header.cells())
    numbers = [column for column, name in enumerate(names) if re.fullmatch(r"GSM\d+", name)]
    facts: dict[str, list[str]] = defaultdict(lambda: [""] * len(numbers))
    for subset in sections:
        members = set(re.findall(r"GSM\d+", subset.get("!subset_sample_id", "")))
        for sample, column in enumerate(numbers):
            if names[column] in members:
                kind = subset.get("!subset_type", "subset")
                facts[kind][sample] = subset.get("!subset_description", "")
    return Layout(
        format="GEO DataSet SOFT",
        header=names,
        header_line=header.number,
        end_marker="!dataset_table_end",
        numbers=numbers,
        ids=[0],
        shortest_row=max(numbers, default=0) + 1,
        column_facts=dict(facts),
    )


def _until(marker: str, body: Iterator[Line], lines: Lines) -> Iterator[Line]:
    """The lines before a marker."""
    for line in body:
        if line.text[: len(marker)].lower() == marker:
            return
        yield line
    raise lacks_marker(lines, marker)


def _next_line(body: Iterator[Line], lines: Lines) -> Line:
    if line := next(body, None):
        return line
    raise DataError(f"{lines.name} is cut short before its table. Download it again.")


def _padded(cells: list[str], count: int) -> list[str]:
    return (cells + [""] * count)[:count]
