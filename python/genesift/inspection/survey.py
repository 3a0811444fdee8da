"""`inspect_table`."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from typing import Unpack

import pandas as pd

from genesift import notes
from genesift._options import ClsRule, MergeRule
from genesift.errors import OptionError, option_name
from genesift.inspection.outliers import sample_table
from genesift.inspection.result import Inspection
from genesift.io.expression import Reading, words_among
from genesift.io.gene_names import GeneNames, with_gene_names
from genesift.io.table.model import TableFile
from genesift.io.text import FilePath
from genesift.matrix import Labels, Table
from genesift.matrix.duplicate_ids import date_like
from genesift.matrix.labels import labels_of, only_classes
from genesift.preprocess import PreprocessOptions, detect_scale, fit_steps
from genesift.result import left_out_table

_FILE_OPTIONS = (
    "samples_in_rows",
    "sheet",
    "merge_repeats",
    "sample_columns",
    "id_column",
    "layer",
    "tx2gene",
)


def inspect_table(
    table: FilePath | Table,
    labels: FilePath | Labels | None = None,
    *,
    samples_in_rows: bool | None = None,
    sheet: str | int | None = None,
    merge_repeats: MergeRule | None = None,
    sample_columns: str | None = None,
    id_column: str | None = None,
    layer: str | None = None,
    tx2gene: FilePath | None = None,
    gene_names: GeneNames | None = None,
    missing_words: Iterable[str] = (),
    label_column: str | None = None,
    name_column: str | None = None,
    classes: Iterable[object] | None = None,
    label_sheet: str | int | None = None,
    cls_rule: ClsRule | None = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> Inspection:
    """Say what a table holds, how its labels join, and which samples stand apart.

    Args:
        table: A file, or samples × genes in memory.
        labels: A file of labels, a Series, a sequence, or a column of an AnnData's `obs`.
            By default, those in the table's own file, if there is no doubt of them.
        samples_in_rows: As for `read_expression`.
        sheet: As for `read_expression`.
        merge_repeats: As for `read_expression`.
        sample_columns: As for `read_expression`.
        id_column: As for `read_expression`.
        layer: As for `read_expression`.
        tx2gene: As for `read_expression`.
        gene_names: As for `read_expression`.
        missing_words: The words that `read_expression` takes as `missing_code`.
        label_column: As for `read_labels`.
        name_column: As for `read_labels`.
        classes: As for `read_labels`.
        label_sheet: The workbook's sheet that holds the labels.
        cls_rule: As for `read_labels`.
        **preprocessing: A transform and filters for the clean table; none by default.

    Examples:
        >>> import genesift as gs
        >>> found = gs.inspect_table("examples/golub3051.tsv.gz", "examples/golub3051.labels.tsv")
        >>> found.scale, found.classes
        ('log', {'ALL': 27, 'AML': 11})
    """
    path: FilePath | None = None
    given: Labels | None = None
    if isinstance(labels, os.PathLike) or (
        isinstance(labels, str) and labels not in getattr(table, "obs", ())
    ):
        path = labels
    else:
        given = labels
    reading = Reading(
        samples_in_rows=samples_in_rows,
        sheet=sheet,
        merge_repeats=merge_repeats,
        sample_columns=sample_columns,
        id_column=id_column,
        layer=layer,
        tx2gene=tx2gene,
        gene_names=gene_names,
        label_column=label_column,
        name_column=name_column,
        label_sheet=label_sheet,
        cls_rule=cls_rule,
        labels=path,
        missing_words=words_among(missing_words),
    )
    with notes.collect() as messages:
        file, found = _load(table, reading, has_labels=given is not None)
        matrix = clean = file.matrix
        given = given if found is None else found
        joined = None if given is None else labels_of(matrix, given)
        if classes is not None:
            kept = only_classes(pd.Series(joined, dtype=object), classes)
            joined = [None if pd.isna(label) else label for label in kept]
        scale = detect_scale(matrix)
        by_sample = sample_table(matrix)
        parameters, left_out = {}, {}
        options: PreprocessOptions = {"transform": "none", **preprocessing}
        if options != {"transform": "none"}:
            fitted, clean = fit_steps(matrix, options)
            parameters, left_out = dict(fitted.parameters), dict(fitted.left_out)
    names = [str(name) for name in matrix.samples]
    if joined is not None:
        by_sample.insert(1, "class", pd.Series(joined, dtype=object))
    sizes = Counter(label for label in joined or () if label is not None)
    return Inspection(
        format=file.format,
        genes=len(matrix.genes),
        samples=len(matrix.samples),
        missing=int(by_sample["missing"].sum()),
        scale=scale,
        classes={str(label): sizes[label] for label in sorted(sizes)},
        unlabelled=tuple(n for n, label in zip(names, joined or (), strict=False) if label is None),
        set_aside=file.set_aside,
        layers=file.layers,
        repeated_ids=file.repeated_ids,
        date_like_ids=file.date_like_ids,
        outliers={n: why for n, why in zip(names, by_sample["outlier"], strict=True) if why},
        sample_table=by_sample,
        matrix=clean,
        labels=None if joined is None else pd.Series(joined, matrix.samples, object, "class"),
        parameters=parameters,
        notes=tuple(messages),
        left_out=left_out_table(left_out),
    )


def _load(
    table: FilePath | Table, reading: Reading, *, has_labels: bool
) -> tuple[TableFile, pd.Series[str] | None]:
    """The table, and any labels that come from a file."""
    if isinstance(table, str | os.PathLike):
        if has_labels:
            return reading.table(table), None
        return reading.labelled_table(table, required=False)
    for option in _FILE_OPTIONS:
        if getattr(reading, option) is not None:
            raise OptionError(
                f"{option_name(option)} is for reading a file; this table is in memory."
            )
    matrix = with_gene_names(table, reading.gene_names)
    file = TableFile(
        matrix=matrix,
        format=type(table).__name__,
        date_like_ids=tuple(date_like([str(gene) for gene in matrix.genes])),
    )
    return file, reading.labels_for(matrix)
