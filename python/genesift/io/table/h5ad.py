"""AnnData's h5ad files."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift._runtime.memory import require_memory, require_table
from genesift.errors import DataError, GenesiftError, listed
from genesift.io.table.ids import Genes
from genesift.io.text import FilePath, open_bytes
from genesift.matrix import data_of

_SIGN = b"\x89HDF"
_BYTES_PER_TEXT = 80


def is_h5ad(path: FilePath) -> bool:
    with open_bytes(path) as file:
        return file.read(len(_SIGN)) == _SIGN


def read_h5ad(path: FilePath, *, with_values: bool = True) -> tuple[Genes, pd.DataFrame]:
    """The genes of `X`, and `obs` as text. Each part's size is checked before it is loaded."""
    if not find_spec("anndata"):
        raise DataError(f"Reading {path} needs anndata. Install it with: pip install anndata")
    import h5py

    try:
        with _unpacked(path) as location, h5py.File(location) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of old layouts, and of repeats that we report
            if with_values:
                _check_matrix(file, path)
            data = _loaded(file, ["obs", "var", "X"][: 2 + with_values], path)
            if hasattr(data.X, "check_format"):  # SciPy trusts the indices, and would crash
                data.X.check_format(full_check=True)
            values = _dense(data_of(data.X, str(path))).T if with_values else np.empty((0, 0))
    except (GenesiftError, MemoryError):
        raise
    except Exception as error:  # anndata and h5py raise many kinds for a foreign or damaged file
        raise DataError(
            f"{path} is not an h5ad file with a matrix X ({type(error).__name__}: {error}). "
            "If it is cut short, download it again; if it is other HDF5, convert it to h5ad."
        ) from None
    symbols = [name for name in data.var if "symbol" in name.lower() or "name" in name.lower()]
    descriptions = _texts(data.var[symbols[0]]) if symbols else [""] * data.n_vars
    facts = {str(name): _texts(column) for name, column in data.obs.items()}
    samples = pd.Index(_texts(data.obs_names))
    return Genes(values, _texts(data.var_names), descriptions), pd.DataFrame(facts, index=samples)


def _dense(data: Any) -> Any:
    return data.toarray().astype(float) if hasattr(data, "toarray") else data


def _check_matrix(file: Any, path: FilePath) -> None:
    if "X" not in file and (layers := list(file.get("layers", ()))):
        raise DataError(
            f"{path} has no matrix X, but only the layers {listed(layers)}. "
            f'Save it again after: adata.X = adata.layers["{layers[0]}"]'
        )
    X = file["X"]
    is_sparse = not hasattr(X, "shape")
    samples, genes = X.attrs.get("shape", X.attrs.get("h5sparse_shape")) if is_sparse else X.shape
    require_table(int(genes), int(samples), str(path), sparse=is_sparse)


def _loaded(file: Any, parts: list[str], path: FilePath) -> Any:
    """An AnnData of these parts. `read_h5ad` would load every layer too, even in backed mode."""
    import anndata

    is_old = hasattr(file["obs"], "shape")  # before anndata 0.7, the parts depend on each other
    size = sum(_stored_size(file[part]) for part in (file if is_old else parts))
    require_memory(2 * size, f"Reading {path}", "Use a subset of the data.")
    if is_old:
        return anndata.read_h5ad(file.filename)
    return anndata.AnnData(**{part: anndata.io.read_elem(file[part]) for part in parts})


def _stored_size(item: Any) -> int:
    """The bytes that an HDF5 group or array takes in memory."""
    if not hasattr(item, "shape"):
        return sum(map(_stored_size, item.values()))
    return int(item.size or 0) * int(
        item.dtype.itemsize + _BYTES_PER_TEXT * (item.dtype.kind in "OS")
    )


def _texts(values: "pd.Series[str] | pd.Index") -> list[str]:
    return ["" if pd.isna(value) else str(value) for value in values.tolist()]


@contextmanager
def _unpacked(path: FilePath) -> Iterator[Path]:
    """Where the file lies uncompressed, as HDF5 needs."""
    location = Path(os.fspath(path)).expanduser()
    with location.open("rb") as file:
        is_packed = file.read(len(_SIGN)) != _SIGN
    if not is_packed:
        yield location
        return
    with tempfile.TemporaryDirectory() as folder:
        location = Path(folder) / "table.h5ad"
        with open_bytes(path) as packed, location.open("wb") as copy:
            while part := packed.read(1 << 24):
                copy.write(part)
                require_memory(copy.tell(), f"Unpacking {path}", "Use a subset of the data.")
        yield location
