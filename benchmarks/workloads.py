"""Generated tables, and every expression job as both a Python call and a command."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import genesift as gs
from harness import command

MARKERS = 100
"""The genes that differ between classes. They also move together, which gives QT clusters."""


@dataclass(frozen=True)
class Shape:
    genes: int
    samples: int
    classes: int = 2
    missing: float = 0.0
    counts: bool = False

    def __str__(self) -> str:
        return f"{self.genes:,} × {self.samples:,}"


@dataclass
class Data:
    """A table with its labels and a model, in memory and in `folder`, each made on first use."""

    shape: Shape
    folder: Path

    @cached_property
    def y(self) -> pd.Series:
        names = [f"s{n}" for n in range(self.shape.samples)]
        return pd.Series([f"c{n % self.shape.classes}" for n in range(len(names))], names)

    @cached_property
    def X(self) -> pd.DataFrame:
        """Laid out as a file is read, and like most files not in name order."""
        shape, random = self.shape, np.random.default_rng(0)
        values = random.standard_normal((shape.genes, shape.samples))
        effects = random.standard_normal((MARKERS, shape.classes))
        values[:MARKERS] += effects[:, np.arange(shape.samples) % shape.classes]
        values += random.normal(4, 3, (shape.genes, 1))
        if shape.counts:
            np.floor(np.exp2(values, out=values), out=values)
        if shape.missing:
            values[random.random(values.shape) < shape.missing] = np.nan
        genes = [f"g{n}" for n in range(shape.genes)]
        return pd.DataFrame(values.T, self.y.index, genes, copy=False)

    @cached_property
    def model(self) -> Any:
        return gs.train_classifier(self.X, self.y, turns=2)

    @cached_property
    def table_file(self) -> Path:
        """Each cell's text is looked up, since formatting millions takes longer than any job."""
        path, by_gene = self.folder / "table.tsv", self.X.to_numpy().T
        unit = 1 if self.shape.counts else 1000
        least, most = int(np.nanmin(by_gene) * unit) - 1, int(np.nanmax(by_gene) * unit) + 1
        texts = [f"{n / unit:.7g}" for n in range(least, min(most, 10**6))]
        cells = np.array([*texts, "NA"], dtype=object)
        with path.open("w") as file:
            file.write("\t".join(["gene", *self.y.index]) + "\n")
            for gene, values in zip(self.X.columns, by_gene, strict=True):
                places = np.minimum(values * unit - least, len(texts) - 1)
                row = cells[np.where(np.isnan(places), -1, places).astype(int)]
                file.write("\t".join([gene, *row.tolist()]) + "\n")
        return path

    @cached_property
    def labels_file(self) -> Path:
        path = self.folder / "labels.tsv"
        self.y.rename("class").to_csv(path, sep="\t", index_label="sample")
        return path

    @cached_property
    def model_file(self) -> Path:
        """The model that the `train` job wrote, if it has run."""
        path = self.folder / "train" / "model.json"
        if not path.exists():
            command(*JOBS["train"].words(self, threads=1), "-o", path.parent)
        return path


FUNCTIONS = {
    "inspect": "inspect_table",
    "select": "select_genes",
    "pairs": "find_pairs",
    "validate": "validate",
    "train": "train_classifier",
    "discover": "discover_classes",
    "qt": "qt_clusters",
    "neighbors": "neighbors",
    "kmeans": "kmeans_clusters",
}
LABELLED = {"inspect", "select", "pairs", "validate", "train"}


@dataclass(frozen=True)
class Job:
    """A command, and the options that it shares with its Python call."""

    command: str
    options: dict[str, Any] = field(default_factory=dict)

    def but(self, **options: Any) -> "Job":
        return Job(self.command, self.options | options)

    def call(self, data: Data, threads: int) -> Any:
        """Make the Python call."""
        if self.command == "read":
            return gs.read_expression(data.table_file)
        if self.command == "predict":
            return data.model.predict(data.X)
        labels = [data.y] * (self.command in LABELLED)
        options = self.options | ({} if self.command == "inspect" else {"threads": threads})
        return getattr(gs, FUNCTIONS[self.command])(data.X, *labels, **options)

    def words(self, data: Data, threads: int) -> list[object]:
        """The command line. Reading is an `inspect` that has no labels."""
        words: list[object] = ["inspect" if self.command == "read" else self.command]
        words += [data.model_file] if self.command == "predict" else []
        words += [data.table_file, "--threads", threads]
        words += ["--labels", data.labels_file] if self.command in LABELLED else []
        for name, value in self.options.items():
            words += ["-k" if name == "k" else f"--{name.replace('_', '-')}", value]
        return words


# Draws, permutations, turns and starts are cut down, since time is proportional to them.
JOBS = {
    "read": Job("read"),
    "inspect": Job("inspect"),
    "gpas": Job("select", {"draws": 2000, "permutations": 1}),
    **{
        method: Job("select", {"method": method, "permutations": 40})
        for method in ("s2n", "t", "correlation", "sam")
    },
    "select-pairs": Job("select", {"method": "pairs", "permutations": 3}),
    "pairs": Job("pairs", {"permutations": 3}),
    "validate": Job("validate", {"method": "t", "turns": 3}),
    "train": Job("train", {"turns": 3}),
    "predict": Job("predict"),
    "discover": Job("discover", {"starts": 10, "refits": 5}),
    "qt": Job("qt", {"of": "genes", "threshold": 0.7}),
    "qt-samples": Job("qt", {"of": "samples", "threshold": 0.3}),
    "neighbors": Job("neighbors", {"of": "genes", "around": "g1"}),
    "kmeans": Job("kmeans", {"of": "genes", "k": 10, "starts": 1, "max_iter": 30}),
    "kmeans-samples": Job("kmeans", {"of": "samples", "k": 4, "starts": 2}),
}
