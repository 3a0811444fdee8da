"""PLINK and VCF files, as the number of copies of an allele: PLINK's first, or any but REF."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from genesift._runtime.memory import TABLE_COPIES, require_memory
from genesift.errors import DataError, GenesiftError
from genesift.io.lines import open_lines
from genesift.io.table.body import read_body
from genesift.io.table.model import Layout, Parts, TableOptions
from genesift.io.text import FilePath, located, require_library

_MISSING = -127
_STATUS = {"1": "control", "2": "case", "0": "", "-9": "", "NA": ""}
_REMEDY = "Use fewer variants, as with PLINK's --indep-pairwise and --extract."


def is_bed(start: bytes) -> bool:
    return start.startswith((b"\x6c\x1b\x01", b"\x6c\x1b\x00"))


def is_raw(start: bytes) -> bool:
    return start.split(None, 6)[:6] == [b"FID", b"IID", b"PAT", b"MAT", b"SEX", b"PHENOTYPE"]


def is_vcf(start: bytes) -> bool:
    return start.startswith((b"##fileformat=VCF", b"BCF\x02"))


def plink_files(path: FilePath) -> list[Path]:
    """A .bed file, and its lists of variants and samples."""
    bed = located(path)
    lists = [bed.with_suffix(suffix) for suffix in (".bim", ".fam")]
    if not all(each.is_file() for each in lists):
        raise DataError(f"{path} is a PLINK file. Put its .bim and .fam files beside it.")
    return [bed, *lists]


def read_bed(path: FilePath, options: TableOptions) -> Parts:
    """Read PLINK's binary files."""
    require_library("bed_reader", path)
    from bed_reader import open_bed

    bed, *lists = plink_files(path)
    variants, people = map(_six_columns, lists)
    require_memory(TABLE_COPIES * len(people) * len(variants), f"Reading {path}", _REMEDY)
    try:
        with open_bed(bed, len(people), len(variants), num_threads=options.threads) as file:
            data = file.read(dtype="int8")
    except (ValueError, OSError) as error:
        raise DataError(
            f"{path} does not fit its .bim and .fam files ({error}). Copy all three again."
        ) from None
    genes = [_variant(name, chromosome, place) for chromosome, name, _, place, *_ in variants]
    annotations = _annotations(*zip(*people, strict=True))
    return Parts(format="PLINK", data=data, genes=genes, annotations=annotations)


def read_fam(path: FilePath) -> pd.DataFrame:
    """The phenotypes of a .fam file, which may serve as the labels of a VCF file."""
    return _annotations(*zip(*_six_columns(path), strict=True))


def _six_columns(path: FilePath) -> list[list[str]]:
    with open_lines(path, separators=" ") as lines:
        rows = [(line.number, line.text.split()) for line in lines]
        if number := next((number for number, row in rows if len(row) != 6), 0):
            raise lines.fault(number, "PLINK needs six columns here. Copy the file again.")
    return [row for _, row in rows]


def read_raw(path: FilePath, options: TableOptions) -> Parts:
    """Read what PLINK's `--recode A` writes. The dominance columns of `--recode AD` are skipped."""
    with open_lines(path) as lines:
        [header] = islice(lines, 1)
        names = header.cells()
        dominance = {at for at, name in enumerate(names) if name.endswith("_HET")}
        layout = Layout(
            format="PLINK raw",
            header=names,
            header_line=header.number,
            numbers=[at for at in range(6, len(names)) if at not in dominance],
            ids=[1],
            unread=dominance,
            samples_in_rows=True,
        )
        body = read_body(lines, layout, options)
    values = body.values
    are_calls = (np.isin(values, (0, 1, 2)) | np.isnan(values)).all()  # or they are dosages
    return Parts(
        format=layout.format,
        data=np.nan_to_num(values, copy=False, nan=_MISSING).astype(np.int8)
        if are_calls
        else values,
        genes=[re.sub(r"_[^_]+$", "", names[at]) for at in layout.numbers],
        annotations=_annotations(*body.texts.values()),
    )


def _annotations(*columns: Sequence[str]) -> pd.DataFrame:
    """The samples and phenotypes of the six columns of a .fam file."""
    families, names, _, _, sexes, phenotypes = columns
    if len(set(names)) < len(names):
        names = [f"{family}_{name}" for family, name in zip(families, names, strict=True)]
    words = _STATUS if set(phenotypes) <= _STATUS.keys() else {"-9": "", "NA": ""}
    facts = {
        "phenotype": [words.get(each, each) for each in phenotypes],
        "sex": [{"1": "male", "2": "female"}.get(each, "") for each in sexes],
    }
    return pd.DataFrame(facts, index=pd.Index(names))


def read_vcf(path: FilePath, _options: TableOptions) -> Parts:
    """Read the calls of a VCF or BCF file. A haploid call counts twice, as it does in PLINK."""
    require_library("cyvcf2", path)
    from cyvcf2 import VCF
    from cyvcf2.cyvcf2 import set_htslib_log_level

    set_htslib_log_level(0)
    genes: list[str] = []
    store = bytearray()
    try:
        file = VCF(str(located(path).absolute()))  # htslib would take "ftp:x" for an address
        for record in file if file.samples else ():
            if "GT" not in record.FORMAT:
                raise DataError(f"{path} has no genotypes (GT) at {record.CHROM}:{record.POS}.")
            alleles = record.genotype.array()[:, :-1]  # -1 is missing, and -2 pads a haploid call
            first, last = alleles[:, 0], alleles[:, -1]
            copies = (first > 0).astype(np.int8) + (np.where(last == -2, first, last) > 0)
            copies[(first < 0) | (last == -1)] = _MISSING
            store += copies.data
            genes.append(_variant(record.ID or ".", record.CHROM, record.POS))
            if not len(genes) % 1000:
                require_memory(TABLE_COPIES * len(store), f"Reading {path}", _REMEDY)
    except (GenesiftError, MemoryError):
        raise
    except Exception as error:  # cyvcf2 raises a bare Exception for a record that it cannot parse
        raise DataError(
            f"{path} is cut short or damaged after {len(genes):,} variants ({error}). Copy it "
            "again."
        ) from None
    if not genes:
        raise DataError(f"{path} has no samples or no variants. Give a VCF file with genotypes.")
    # PLINK writes FID_IID, with the two the same unless there are families.
    names = [re.sub(r"^(.+)_\1$", r"\1", name) for name in file.samples]
    is_plink = all(map(str.__ne__, names, file.samples))
    return Parts(
        format="VCF",
        data=np.frombuffer(store, np.int8).reshape(len(genes), -1).T,
        genes=genes,
        annotations=pd.DataFrame(index=pd.Index(names if is_plink else file.samples)),
    )


def _variant(name: str, chromosome: str, place: object) -> str:
    return f"{chromosome}:{place}" if name == "." else name
