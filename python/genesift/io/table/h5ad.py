"""AnnData's h5ad files."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift._runtime.memory import require_memory, require_table
from genesift.errors import DataError, GenesiftError, OptionError, listed, option_name
from genesift.io import vocabulary
from genesift.io.table.model import Parts, TableOptions
from genesift.io.text import FilePath, located, open_bytes, require_library
from genesift.matrix import Matrix, data_of
from genesift.matrix.table import check_finite

_SIGN = b"\x89HDF"
_BYTES_PER_TEXT = 80


def is_h5ad(start: bytes) -> bool:
    return start.startswith(_SIGN)


def read_h5ad(path: FilePath, options: TableOptions) -> Parts:
    """Read one layer, and `obs` as text. Each part's size is checked before it is loaded."""
    with _opened(path) as file:
        layers = _layers(file)
        layer = "X" if options.layer is None else options.layer
        if layer not in layers:
            raise OptionError(
                f'{path} has no layer "{layer}". Give {option_name("layer")} one of '
                f"{listed(layers, 12)}."
            )
        stored = file[layers[layer]]
        if hasattr(stored, "shape"):
            require_table(stored.shape[1], stored.shape[0], str(path))
        parts = ("obs", "raw/var" if layer == "raw" else "var", layers[layer])
        obs, var, X = _loaded(file, parts, path)
        if hasattr(X, "check_format"):  # SciPy trusts the indices, and would crash
            X.check_format(full_check=True)
            X.sum_duplicates()
        if X.shape != (len(obs), len(var)):
            raise ValueError("its names do not fit its values")
        data = data_of(X, str(path))
    check_finite(Matrix(data, obs.index, var.index, source=str(path)))
    best = vocabulary.symbol_column(list(var))
    symbols = () if best is None else _texts(var.iloc[:, best])
    return Parts(
        format="h5ad",
        data=data,
        genes=_texts(var.index),
        annotations=_as_text(obs),
        descriptions=symbols,
        symbols=symbols,
        layers=list(layers),
    )


def read_obs(path: FilePath) -> pd.DataFrame:
    """Read only the annotation of the samples, as text."""
    with _opened(path) as file:
        return _as_text(_loaded(file, ("obs",), path)[0])


@contextmanager
def _opened(path: FilePath) -> Iterator[Any]:
    require_library("anndata", path)
    import h5py

    try:
        # Reading needs no lock, and many cluster file systems grant none.
        with (
            _unpacked(path) as location,
            h5py.File(location, locking=False) as file,
            warnings.catch_warnings(action="ignore"),  # of old layouts, and of repeated names
        ):
            yield file
    except (GenesiftError, MemoryError):
        raise
    except Exception as error:  # anndata and h5py raise many kinds for a foreign or damaged file
        raise DataError(
            f"{path} is not an h5ad file that can be read ({type(error).__name__}: {error}). "
            "If it is cut short, download it again; if it is other HDF5, convert it to h5ad."
        ) from None


def _layers(file: Any) -> dict[str, str]:
    """The place in the file of each matrix, by the name that `layer` gives it."""
    file["obs"]  # raises for other kinds of HDF5 file
    places = {"X": "X", "raw": "raw.X" if "raw.X" in file else "raw/X"}
    places |= {name: f"layers/{name}" for name in file.get("layers", ())}
    return {name: place for name, place in places.items() if place in file}


def _loaded(file: Any, parts: tuple[str, ...], path: FilePath) -> list[Any]:
    """These parts. anndata's own reader would load every layer, even in backed mode."""
    import anndata

    is_old = hasattr(file["obs"], "shape")  # before anndata 0.7, the parts depend on each other
    size = sum(_stored_size(file[part]) for part in (file if is_old else parts))
    require_memory(2 * size, f"Reading {path}", "Use a subset of the data.")
    if not is_old:
        return [anndata.io.read_elem(file[part]) for part in parts]
    with _unpacked(path) as location:
        whole = anndata.read_h5ad(location)
    return [
        whole.layers[part.removeprefix("layers/")]
        if part.startswith("layers/")
        else attrgetter(part.replace("/", "."))(whole)
        for part in parts
    ]


def _stored_size(item: Any) -> int:
    """The bytes that an HDF5 group or array takes in memory."""
    if not hasattr(item, "shape"):
        return sum(map(_stored_size, item.values()))
    return int(item.size or 0) * int(
        item.dtype.itemsize + _BYTES_PER_TEXT * (item.dtype.kind in "OS")
    )


def _as_text(obs: pd.DataFrame) -> pd.DataFrame:
    columns = {str(name): _texts(column) for name, column in obs.items()}
    return pd.DataFrame(columns, index=pd.Index(_texts(obs.index)))


def _texts(values: "pd.Series[str] | pd.Index") -> list[str]:
    codes, levels = pd.factorize(values)
    texts: list[str] = np.array([*map(str, levels.tolist()), ""], dtype=object)[codes].tolist()
    return texts


@contextmanager
def _unpacked(path: FilePath) -> Iterator[Path]:
    """Where the file lies uncompressed, as HDF5 needs."""
    with located(path).open("rb") as file:
        is_packed = file.read(len(_SIGN)) != _SIGN
    if not is_packed:
        yield located(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        location = Path(folder) / "table.h5ad"
        with open_bytes(path) as packed, location.open("wb") as copy:
            while part := packed.read(1 << 24):
                copy.write(part)
                require_memory(copy.tell(), f"Unpacking {path}", "Use a subset of the data.")
        yield location
