"""The file of a checkpoint or shard: NumPy's `.npz`, uncompressed and with no pickles.

docs/clusters.md describes the format. Every later release must open each released version.
"""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genesift._core.gpas import MAX_GENES, Tally
from genesift._runtime.memory import require_memory
from genesift.errors import DataError
from genesift.io.atomic import write_atomically
from genesift.matrix import Classes, Design
from genesift.matrix.labels import are_class_names
from genesift.notes import Note
from genesift.selection.gpas.search import Search
from genesift.selection.gpas.study import Study
from genesift.selection.summary import TableSummary

FORMAT = "genesift-gpas-checkpoint"
VERSION = 2
MAX_SHARDS = 1_000_000
_MEMORY_PER_BYTE = 3
_EFFECTS = ("log2_fold_change", "mean", "p_value")


class Saved(NamedTuple):
    """A search with the description of its table."""

    summary: TableSummary
    search: Search

    @property
    def has_effects(self) -> bool:
        """Whether it has the linear model's columns, which a version-1 file lacks."""
        return not np.isnan(self.summary.effects["mean"]).all()

    def settings(self) -> dict[str, Any]:
        """The options on which the counts depend, as they read back from a file."""
        study = self.search.study
        settings = {
            "draw_size": study.draw_size,
            "permutations": study.permutations,
            "states": study.scheme,
        }
        return dict(json.loads(json.dumps({**settings, **self.summary.parameters})))


def write_checkpoint(path: Path, saved: Saved) -> None:
    """Replace the file whole, or leave it as it was."""
    summary, search = saved
    header = {
        "format": FORMAT,
        "version": VERSION,
        "draws": search.draws,
        "shard": search.shard,
        "draw_size": search.study.draw_size,
        "seed": search.study.seed,
        "parameters": {"states": search.study.scheme, **summary.parameters},
        "genes": summary.genes.tolist(),
        "is_version_1": search.study.is_version_1,
        "design": summary.design.to_json(),
        "descriptions": list(summary.descriptions.items()),
        "left_out": list(summary.left_out.items()),
        "notes": summary.notes,
        "effects": list(summary.effects),
        "caveat": summary.caveat,
        "symbols": list(summary.symbols.items()),
    }
    arrays: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header, default=_plain).encode(), np.uint8),
        "higher_in": summary.higher_in.astype(np.uint8),
        "t_scores": summary.t_scores,
        "varying": search.study.varying.astype(np.int64),
        "states": search.study.states,
        "best_pairs": search.best_pairs,
        **_tally_arrays(search.tallies),
        **summary.effects,
        **({} if summary.markers is None else {"markers": summary.markers}),
    }
    # Through memory: on a full disk, NumPy 2.0 leaves its archive open and prints a traceback.
    np.savez(archive := io.BytesIO(), **arrays)
    write_atomically(path, archive.getvalue())


def read_checkpoint(path: Path) -> Saved:
    """Read a file, checking its checksums and that its parts fit together."""
    try:
        remedy = "Use a larger machine, or run again with fewer permutations."
        require_memory(_MEMORY_PER_BYTE * path.stat().st_size, f"Reading {path}", remedy)
        file = path.open("rb")
    except OSError as error:
        raise DataError(f"Cannot read the checkpoint {path}: {error.strerror}.") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            _require(all(item.compress_type == zipfile.ZIP_STORED for item in archive.infolist()))
            arrays = {
                name.removesuffix(".npy"): _array(archive, name) for name in archive.namelist()
            }
        header = json.loads(arrays["header"].tobytes())
        _require(
            header["format"] == FORMAT and type(header["version"]) is int and header["version"] >= 1
        )
        if header["version"] == 1:
            header, arrays = _from_version_1(header, arrays)
        if header["version"] == VERSION:
            return _saved(header, arrays)
    except Exception as error:  # zipfile and NumPy raise a dozen kinds on damaged bytes
        raise DataError(f"{path} is cut short, damaged or not a genesift checkpoint.") from error
    raise DataError(
        f"{path} has format version {header['version']}, from a newer genesift; upgrade to use it."
    )


def began_in_version_1(path: Path) -> bool:
    """Whether this is a sound checkpoint of a run that version 1 of the format began."""
    try:
        return read_checkpoint(path).search.study.is_version_1
    except DataError:
        return False


def _plain(name: object) -> object:
    return name.item() if isinstance(name, np.number | np.bool_) else str(name)


def _tally_arrays(tallies: list[Tally]) -> dict[str, Any]:
    held = tallies[0].held
    most = max(int(tally.returns.max()) for tally in tallies)
    returns = np.empty((len(tallies), len(held)), np.min_scalar_type(most))
    scores, sets = [], []
    for row, tally in zip(returns, tallies, strict=True):
        _, row[:], _, its_scores, its_sets = tally.__getnewargs__()
        scores.append(its_scores)
        sets.append(its_sets)
    width = max(its_sets.shape[1] for its_sets in sets)
    padded = [np.pad(s, [(0, 0), (0, width - s.shape[1])], constant_values=-1) for s in sets]
    return {
        "draws_made": np.array([tally.draws for tally in tallies], np.uint64),
        "held": held,
        "returns": returns,
        "sets_per_run": np.array([len(its_scores) for its_scores in scores], np.int64),
        "set_scores": np.concatenate(scores),
        "sets": np.concatenate(padded),
    }


def _array(archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        _require(not member.read(1))  # the checksum is tested at the end of the member
    return array


def _from_version_1(
    header: Mapping[str, Any], arrays: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Version 1 has classes for its whole design, no linear model, and another score of pairs."""
    classes = Classes(tuple(header["classes"]), arrays["codes"])
    added = {
        "version": 2,
        "is_version_1": True,
        "design": Design(pd.Index(header["samples"]), classes).to_json(),
        "effects": _EFFECTS,
        "caveat": None,
        "symbols": [],
    }
    empty = dict.fromkeys(_EFFECTS, np.full(len(header["genes"]), np.nan))
    empty["best_pairs"] = np.full(len(arrays["best_pairs"]), np.nan)
    return {**header, **added}, {**arrays, **empty}


def _saved(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Saved:
    design, parameters = Design.from_json(header["design"]), dict(header["parameters"])
    scheme = parameters.pop("states")
    summary = TableSummary(
        pd.Index(header["genes"]),
        design,
        dict(header["descriptions"]),
        arrays["higher_in"].astype(np.intp),
        arrays["t_scores"],
        dict(header["left_out"]),
        parameters,
        tuple(Note(str(text), bool(is_warning)) for text, is_warning in header["notes"]),
        {name: arrays[name] for name in header["effects"]},
        arrays.get("markers"),
        caveat=header["caveat"] and str(header["caveat"]),
        symbols={gene: str(symbol) for gene, symbol in header["symbols"]},
    )
    permutations = len(arrays["returns"]) - 1
    varying = arrays["varying"].astype(np.intp, casting="same_kind")
    study = Study(
        arrays["states"],
        varying,
        scheme,
        design,
        header["draw_size"],
        permutations,
        header["seed"],
        bool(header["is_version_1"]),
    )
    ends = np.cumsum(arrays["sets_per_run"])[:-1]
    held = [arrays["held"], *[arrays["held"][:0]] * permutations]
    parts = zip(
        arrays["draws_made"].tolist(),
        (row.astype(np.uint64, casting="safe") for row in arrays["returns"]),
        held,
        np.split(arrays["set_scores"], ends),
        np.split(arrays["sets"], ends),
        strict=True,
    )
    number, shards = header["shard"]
    tallies = [Tally(*tally) for tally in parts]
    search = Search(study, header["draws"], (number, shards), tallies, arrays["best_pairs"])
    _check_fit(summary, search)
    return Saved(summary, search)


def _check_fit(summary: TableSummary, search: Search) -> None:
    study, real, classes = search.study, search.tallies[0], len(summary.design.classes.names)
    numbers = (search.draws, *search.shard, study.draw_size, study.seed)
    _require(all(type(number) is int and 0 <= number < 2**64 for number in numbers))
    _require(are_class_names(summary.design.classes.names))
    _require(all(map(pd.api.types.is_scalar, (*summary.genes, *summary.design.samples))))
    _require(search.draws > 0 and 1 <= search.shard[0] <= search.shard[1] <= MAX_SHARDS)
    _require(study.states.dtype == study.codes.dtype == np.uint8 and study.states.max() <= 2)
    _require(study.states.shape == (len(real.held), len(summary.design.samples)))
    _require(study.states.flags.c_contiguous and summary.genes.is_unique)
    _require(
        study.codes.shape == (len(summary.design.samples),) and 0 < study.codes.max() < classes
    )
    _require(study.varying.shape == real.held.shape and all(study.varying[1:] > study.varying[:-1]))
    _require(study.varying[0] >= 0 and study.varying[-1] < len(summary.genes))
    _require(summary.higher_in.shape == summary.genes.shape and summary.design.samples.is_unique)
    for column in (summary.t_scores, *summary.effects.values()):
        _require(column.shape == summary.genes.shape and column.dtype == np.float64)
    _require(summary.effects.keys() - {"hazard_ratio"} == set(_EFFECTS))
    if (markers := summary.markers) is not None:
        _require(markers.shape == (3, classes, len(summary.genes)) and markers.dtype == np.float64)
    _require(summary.higher_in.min() >= 0 and summary.higher_in.max() < classes)
    _require(search.best_pairs.dtype == np.float64)
    _require(search.best_pairs.shape == (study.permutations,))
    _require(1 <= study.draw_size <= min(MAX_GENES, len(real.held)))
    _require(
        int(real.held.sum()) == real.draws * study.draw_size and all(real.returns <= real.held)
    )
    _require(all(tally.draws <= search.share for tally in search.tallies))


def _require(holds: object) -> None:
    if not holds:
        raise ValueError("the parts do not fit together")
