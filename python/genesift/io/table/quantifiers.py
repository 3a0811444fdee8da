"""The files that a quantifier writes for each sample, alone or gathered in a folder."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from genesift import notes
from genesift._runtime.memory import require_table
from genesift.errors import DataError, OptionError, counted, listed, option_name
from genesift.io import vocabulary
from genesift.io.lines import open_lines
from genesift.io.table.body import read_body
from genesift.io.table.model import Layout, Parts, TableOptions
from genesift.io.table.transcripts import gene_counts
from genesift.io.text import FilePath, first_bytes, located, open_bytes
from genesift.matrix import Floats
from genesift.matrix.sample_names import without_ending

_STRANDS = ("unstranded", "stranded_first", "stranded_second")
_STRANDED_SHARE = 0.8
_ANY_FILE = ("", ".txt", ".tsv", ".csv")
_MAX_DEPTH, _SIGN_BYTES = 3, 1 << 16


@dataclass(frozen=True)
class _Kind:
    """A quantifier's file. Its ids are in the first column."""

    name: str
    sign: str
    """A pattern of its first line, with commas for the separators."""
    measures: tuple[str, ...]
    """The columns to choose from. Counts come first, then any abundance and effective length."""
    has_transcripts: bool = False
    header: tuple[str, ...] = ()
    """The columns, if the file does not name them."""


_SALMON = _Kind(
    "Salmon",
    "Name,Length,EffectiveLength,TPM,NumReads",
    ("NumReads", "TPM", "EffectiveLength"),
    True,
)
_RSEM = ("expected_count", "TPM", "effective_length", "FPKM")
_KINDS = (
    _SALMON,
    _Kind(
        "kallisto",
        "target_id,length,eff_length,est_counts,tpm",
        ("est_counts", "tpm", "eff_length"),
        True,
    ),
    _Kind(
        "RSEM",
        "transcript_id,gene_id,length,effective_length,expected_count,TPM,FPKM.*",
        _RSEM,
        True,
    ),
    _Kind(
        "RSEM",
        r"gene_id,transcript_id\(s\),length,effective_length,expected_count,TPM,FPKM.*",
        _RSEM,
    ),
    _Kind(
        "GDC",
        f"gene_id,gene_name,gene_type,{','.join(_STRANDS)},tpm_unstranded,fpkm_unstranded.*",
        (*_STRANDS, "tpm_unstranded", "fpkm_unstranded"),
    ),
    _Kind("STAR", r"N_unmapped,\d+,\d+,\d+", _STRANDS, header=("gene", *_STRANDS)),
)
_COUNTS = _Kind("counts", r"[^,]+,[\d.]+", ("count",), header=("gene", "count"))
_HTSEQ = replace(_COUNTS, name="HTSeq")
_FEATURE_COUNTS = _Kind("featureCounts", "Geneid,Chr,Start,End,Strand,Length,[^,]+", ("count",))


class _Sample(NamedTuple):
    ids: list[str]
    symbols: list[str]
    values: Floats
    """Genes × measures."""


def _first_lines(start: bytes) -> list[str]:
    """The first filled lines that are no comments, with commas for the separators."""
    lines = start.decode("utf-8-sig", errors="replace").replace('"', "").splitlines()[:50]
    bare = (re.sub("[\t;]", ",", line).strip(", ") for line in lines)
    return [line for line in bare if line[:1] not in "#"]


def _kind_of(lines: list[str], among: tuple[_Kind, ...] = _KINDS) -> _Kind | None:
    return next((kind for kind in among if lines and re.fullmatch(kind.sign, lines[0])), None)


def is_quantifier_file(start: bytes) -> bool:
    return _kind_of(_first_lines(start)) is not None


def _kind_of_file(path: Path) -> _Kind | None:
    lines = _first_lines(first_bytes(path, _SIGN_BYTES))
    kind = _kind_of(lines, (*_KINDS, _FEATURE_COUNTS))
    if kind is _SALMON and ".genes." in path.name:
        return replace(kind, has_transcripts=False)
    if kind or len(lines) < 3 or not _kind_of(lines[1:], (_COUNTS,)):
        return kind
    with open_bytes(path) as file:
        return _HTSEQ if any(line.startswith(b"__no_feature") for line in file) else _COUNTS


def files_in(folder: Path) -> dict[Path, _Kind]:
    """The quantifiers' files in a folder, down to a few levels. Logs are passed over."""
    kinds: dict[Path, _Kind | None] = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        is_deepest = len(Path(parent).relative_to(folder).parts) == _MAX_DEPTH
        folders[:] = [] if is_deepest else [name for name in folders if name[0] != "."]
        paths = (Path(parent, name) for name in names if name[0] != ".")
        kinds |= {path: _kind_of_file(path) for path in paths if path.is_file()}
    found = {path: kind for path, kind in sorted(kinds.items()) if kind}
    # Any two columns of ids and numbers could be counts, so they yield to the surer kinds.
    found = {path: kind for path, kind in found.items() if kind is not _COUNTS} or found
    endings = set(map(_ending, found))
    for path in sorted(kinds.keys() - found.keys()):
        if _ending(path) in endings and (_ending(path) not in _ANY_FILE or not path.stat().st_size):
            raise DataError(
                f"{path} is named like the samples' files, but is empty, cut short or of another "
                "kind. Make it again, or move it out of the folder."
            )
    return found


def _ending(path: Path) -> str:
    return path.name.removeprefix(without_ending(path.name)).removesuffix(".gz")


def read_quantifiers(path: FilePath, options: TableOptions) -> Parts:
    """Merge the counts of each sample's file."""
    kind, files = _chosen_files(path, wants_transcripts=options.tx2gene is not None)
    names, paths = _sample_names(list(files), located(path), str(path)), list(files.values())
    layer = _layer(kind, options.layer, path)
    is_summed = kind.has_transcripts and options.tx2gene is not None
    is_stranded = kind.measures[:3] == _STRANDS and layer is None
    measures = kind.measures[:3] if is_summed or is_stranded else (layer or kind.measures[0],)
    first = _read_sample(paths[0], kind, measures, options)
    require_table(len(first.ids) * len(measures) // 2, len(paths), str(path))
    values = np.empty((len(measures), len(paths), len(first.ids)))
    for at, file in enumerate(paths):
        sample = _read_sample(file, kind, measures, options) if at else first
        values[:, at] = _in_order(sample, first, file, paths[0]).T
    genes, chosen = first.ids, _strand(values, path) if is_stranded else 0
    data, what = values[chosen], f'"{measures[chosen]}"'
    if is_summed and options.tx2gene is not None:
        genes, data = gene_counts(genes, values[0], values[1], values[2], options.tx2gene)
        what = "length-scaled counts, summed by gene"
    elif kind.has_transcripts:
        what += f" by transcript; {option_name('tx2gene')} sums them by gene"
    elif options.tx2gene is not None:
        what += f", which is by gene already and needs no {option_name('tx2gene')}"
    notes.note(f"Read {counted(len(paths), f'{kind.name} file')} from {path}: {what}.")
    return Parts(
        format=kind.name,
        data=data.copy() if len(measures) > 1 else data,
        genes=genes,
        annotations=pd.DataFrame(index=pd.Index(names)),
        descriptions=first.symbols,
        symbols=first.symbols,
        layers=() if is_summed else kind.measures,
    )


def _chosen_files(path: FilePath, *, wants_transcripts: bool) -> tuple[_Kind, dict[Path, FilePath]]:
    """One file for each sample. Where a quantifier writes two, `wants_transcripts` chooses."""
    location = located(path)
    if not location.is_dir():
        return _kind_of_file(location) or _COUNTS, {Path(str(path)): path}
    by_kind = defaultdict(list)
    for file, kind in files_in(location).items():
        by_kind[kind].append(file)
    if not by_kind:
        raise DataError(
            f"{path} is a folder with no files of Salmon, kallisto, RSEM, STAR, HTSeq, "
            "featureCounts, GDC or 10x in it. Give the folder that holds them, or a table."
        )
    if len({kind.name for kind in by_kind}) > 1 or len({len(f) for f in by_kind.values()}) > 1:
        found = "; ".join(
            f"{counted(len(files), f'{kind.name} file')}, such as {files[0].relative_to(location)}"
            for kind, files in by_kind.items()
        )
        raise DataError(f"{path} mixes kinds of files: {found}. Keep one kind in the folder.")
    kind = max(by_kind, key=lambda each: each.has_transcripts == wants_transcripts)
    return kind, {file: file for file in by_kind[kind]}


def _sample_names(files: list[Path], folder: Path, source: str) -> list[str]:
    """The files' names without their endings, or else those of the nearest folders that differ."""
    paths = [file.absolute() for file in files]
    for level in range(1, min(len(path.parts) for path in paths)):
        names = [without_ending(path.parts[-level]) for path in paths]
        if all(names) and len(set(names)) == len(names):
            return names
    return [without_ending(file.relative_to(folder).as_posix()) for file in files]


def _layer(kind: _Kind, asked: str | None, path: FilePath) -> str | None:
    if asked is None:
        return None
    if (at := vocabulary.position_of(asked, kind.measures)) is None:
        raise OptionError(
            f'{path} has no layer "{asked}". Give {option_name("layer")} one of '
            f"{listed(kind.measures)}."
        )
    return kind.measures[at]


def _read_sample(
    path: FilePath, kind: _Kind, measures: tuple[str, ...], options: TableOptions
) -> _Sample:
    with open_lines(path) as lines:
        start = next((at for at, line in enumerate(lines.head) if not line.is_comment()), 0)
        top = lines.head[start]
        has_header = not _kind_of(_first_lines(top.text.encode()), (kind,)) if kind.header else True
        list(islice(lines, start + has_header))
        header = list(kind.header or top.cells())
        header[-1] = "count" if kind is _FEATURE_COUNTS else header[-1]
        if not set(measures) <= set(header):
            raise lines.fault(top.number, f"{kind.name}'s columns {listed(measures)} are not here.")
        numbers = sorted(map(header.index, measures))
        texts = [at for at, name in enumerate(header) if at == 0 or name == "gene_name"]
        unread = set(range(len(header))) - {*numbers, *texts}
        layout = Layout(
            format=kind.name,
            header=header,
            header_line=top.number,
            numbers=numbers,
            ids=[0],
            unread=unread,
        )
        body = read_body(lines, layout, options)
    ids, *symbols = body.texts.values()
    values = body.values[:, [numbers.index(header.index(name)) for name in measures]]
    sample = _Sample(ids, symbols[0] if symbols else [], values)
    if totals := vocabulary.rows_called(ids, vocabulary.SUMMARY_ROWS):
        kept = [at for at in range(len(ids)) if at not in totals]
        if not kept:
            raise DataError(f"{path} has no rows of genes. Run the quantifier again.")
        names = ([texts[at] for at in kept] if texts else [] for texts in sample[:2])
        return _Sample(next(names), next(names), values[kept])
    return sample


def _in_order(sample: _Sample, first: _Sample, path: FilePath, first_path: FilePath) -> Floats:
    """A sample's values, with its rows in the order of the first file's."""
    if sample.ids == first.ids:
        return sample.values
    row_of = {name: row for row, name in enumerate(sample.ids)}
    if row_of.keys() == set(first.ids) and len(row_of) == len(sample.ids) == len(first.ids):
        return sample.values[[row_of[name] for name in first.ids]]
    differing = listed(sorted(row_of.keys() ^ set(first.ids)), 3) or "repeated ids"
    raise DataError(
        f"{path} and {first_path} have different gene lists ({len(sample.ids):,} and "
        f"{len(first.ids):,} rows; they differ in {differing}). Quantify every sample against "
        "one annotation, and check that no file is cut short."
    )


def _strand(counts: Floats, path: FilePath) -> int:
    """The strand with most of the reads in every sample, or else 0 for both."""
    _, forward, reverse = np.nansum(counts, axis=2)
    has_reads = forward + reverse > 0
    shares = forward[has_reads] / (forward + reverse)[has_reads]
    found = set(
        np.select([shares > _STRANDED_SHARE, shares < 1 - _STRANDED_SHARE], [1, 2]).tolist()
    )
    if len(found) > 1:
        notes.warn(f"The libraries in {path} differ in strandedness, so both strands are counted.")
    return found.pop() if len(found) == 1 else 0
