"""AnnData's h5ad files."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import DataError, GenesiftError
from genesift.io.table.ids import Genes
from genesift.io.text import FilePath, open_bytes
from genesift.limits import require_memory, require_table
from genesift.matrix import numbers_of

_SIGN = b"\x89HDF"


def is_h5ad(path: FilePath) -> bool:
    with open_bytes(path) as file:
        return file.read(len(_SIGN)) == _SIGN


def read_h5ad(path: FilePath, *, with_values: bool = True) -> tuple[Genes, pd.DataFrame]:
    """The genes of `X`, and `obs` as text. The size is checked before `X` is loaded."""
    try:
        import anndata
    except ImportError:
        raise DataError(
            f"Reading {path} needs anndata. Install it with: pip install 'genesift[h5ad]'"
        ) from None
    try:
        with _unpacked(path) as location, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of old layouts, and of repeats that we report
            data = anndata.read_h5ad(location, backed="r")
            with closing(data.file):
                values = np.empty((0, 0))
                if with_values:
                    sparse = not hasattr(data.X, "ndim") or hasattr(data.X, "to_memory")
                    require_table(data.n_vars, data.n_obs, str(path), sparse=sparse)
                    values = numbers_of(data.X[:], str(path)).T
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
