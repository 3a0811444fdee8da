"""What `inspect_table` found, and the clean copy of the table and its labels."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift import notes
from genesift._options import TableFormat
from genesift._runtime.checks import one_of
from genesift.errors import OutputError, counted, listed, option_name
from genesift.io.atomic import Content, write_atomically, writing
from genesift.io.clean import write_gct, write_table
from genesift.io.cls import cls_text
from genesift.io.text import FilePath
from genesift.io.tsv import write_tsv
from genesift.matrix import Matrix
from genesift.preprocess import Scale
from genesift.result import Result

_SCALE_WORDS = {
    "log": "log (or otherwise in no need of a transform)",
    "linear": "linear (intensities, which the analyses normalise and log by default)",
    "counts": "counts (which the analyses normalise and log by default)",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Inspection(Result):
    """What a table holds. The counts are those of the table as read, before any filter.

    Attributes:
        format: The file's format.
        genes: The number of genes.
        samples: The number of samples.
        missing: The number of missing cells.
        scale: "log", "linear" or "counts".
        classes: The number of samples in each class; empty without labels.
        unlabelled: The samples that the labels give no class.
        set_aside: The rows and columns of the file that are not data, in words.
        layers: The values that `layer` may take for this file.
        repeated_ids: The gene ids that the file has more than once.
        date_like_ids: The gene ids that a spreadsheet seems to have changed.
        outliers: The reason for each sample that stands apart.
        sample_table: For each `sample`: its `class` if there are labels, `missing` cells, `total`,
            `median`, `sd`, rank `correlation` with the median sample, and `outlier` reason.
        matrix: The clean table, in the form in which genesift holds it.
        labels: The class of each sample, or None.
    """

    format: str
    genes: int
    samples: int
    missing: int
    scale: Scale
    classes: dict[str, int]
    unlabelled: tuple[str, ...]
    set_aside: tuple[str, ...]
    layers: tuple[str, ...]
    repeated_ids: tuple[str, ...]
    date_like_ids: tuple[str, ...]
    outliers: dict[str, str]
    sample_table: pd.DataFrame
    matrix: Matrix
    labels: pd.Series[str] | None

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        """The clean table, samples × genes, after any transform and filters."""
        return self.matrix.to_frame()

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"samples": self.sample_table}

    def finding(self) -> str:
        classes = f" The classes are {self._class_sizes()}." if self.classes else ""
        return (
            f"{counted(self.genes, 'gene')} × {counted(self.samples, 'sample')}, with "
            f"{counted(self.missing, 'missing cell')}; the scale is {self.scale}.{classes}"
        )

    def summary(self) -> str:
        """Everything found, a line for each topic."""
        share = self.missing / (self.genes * self.samples)
        outliers = [f"{sample}: {reason}" for sample, reason in self.outliers.items()]
        if len(outliers) > 10:
            outliers[10:] = [f"and {len(outliers) - 10:,} more"]
        topics = {
            "Format": [self.format],
            "Genes": [f"{self.genes:,} ({_first(self.matrix.genes)})"],
            "Samples": [f"{self.samples:,} ({_first(self.matrix.samples)})"],
            "Missing cells": [f"{self.missing:,}" + (f" ({share:.2%})" if self.missing else "")],
            "Scale": [_SCALE_WORDS[self.scale]],
            "Set aside": list(self.set_aside),
            "Repeated ids": _some(self.repeated_ids),
            "Date-like ids": _some(self.date_like_ids),
            "Classes": [self._class_sizes()] if self.classes else [],
            "Unlabelled": _some(self.unlabelled),
            "Outlying samples": outliers,
        }
        if self.layers:
            topics["Layers"] = [", ".join(self.layers)]
        if self.matrix.shape[1] != self.genes:
            topics["Genes kept"] = [f"{self.matrix.shape[1]:,}"]
        return "".join(
            f"{'' if number else topic:<18}{line}\n"
            for topic, lines in topics.items()
            for number, line in enumerate(lines or ["none"])
        )

    def to_json(self) -> dict[str, Any]:
        """The findings as JSON types."""
        counts = ("format", "genes", "samples", "missing", "scale", "classes", "outliers")
        lists = ("unlabelled", "set_aside", "layers", "repeated_ids", "date_like_ids")
        return {
            **{name: getattr(self, name) for name in counts},
            **{name: list(getattr(self, name)) for name in lists},
            "genes_kept": self.matrix.shape[1],
            "notes": [message.text for message in self.notes if not message.is_warning],
            "warnings": [message.text for message in self.notes if message.is_warning],
        }

    def files(self, format: TableFormat = "tsv") -> dict[str, Content]:
        """The clean table and its labels, by file name. `format` is "tsv" or "gct"."""
        is_gct = one_of("format", format, TableFormat) == "gct"
        matrix, labels = self.matrix, self.labels
        if is_gct and labels is not None and labels.hasnans:
            unlabelled = listed(labels.index[labels.isna()])
            notes.note(f"CLS needs a class for each sample, so the files leave out {unlabelled}.")
            matrix, labels = matrix.take(np.flatnonzero(labels.notna())), labels.dropna()
        write = write_gct if is_gct else write_table
        files: dict[str, Content] = {f"expression.{format}": functools.partial(write, matrix)}
        if labels is not None:
            sheet = pd.DataFrame({"sample": labels.index, "class": labels.to_numpy()})
            files["labels.tsv"] = functools.partial(write_tsv, sheet)
            if is_gct:
                files["labels.cls"] = cls_text(labels.tolist())
        return files

    def write(
        self, folder: FilePath, format: TableFormat = "tsv", *, overwrite: bool = False
    ) -> None:
        """Write the clean table and its labels.

        Args:
            folder: Where to put `expression.tsv` and `labels.tsv`. It is created if need be.
            format: "tsv", or "gct" for `expression.gct` and `labels.cls` as well as `labels.tsv`.
            overwrite: Replace files of these names.
        """
        folder, files = Path(folder), self.files(format)
        if not overwrite and (there := [name for name in files if (folder / name).exists()]):
            raise OutputError(
                f"{folder} already holds {listed(there)}. Choose another folder, or pass "
                f"{option_name('overwrite', True)}."
            )
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            write_atomically(folder / name, content)

    def _class_sizes(self) -> str:
        return ", ".join(f"{name} {size:,}" for name, size in self.classes.items())


def _first(names: pd.Index) -> str:
    return ", ".join([*map(str, names[:3]), *["..."] * (len(names) > 3)])


def _some(names: tuple[str, ...]) -> list[str]:
    return [f"{len(names):,}: {listed(names)}"] if names else []
