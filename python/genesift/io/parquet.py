"""A Parquet file as tab-separated text, so that the rules for text tables hold for it too."""

import io

import pandas as pd

from genesift._runtime.memory import require_table
from genesift.errors import DataError, GenesiftError
from genesift.io.text import FilePath, open_bytes, require_library


def parquet_text(path: FilePath) -> bytes:
    """The header and rows. An index that pandas stored comes first."""
    require_library("pyarrow", path)
    import pyarrow
    from pyarrow import csv, parquet

    text = io.BytesIO()
    try:
        with open_bytes(path) as file:
            stored = parquet.ParquetFile(file)
            require_table(stored.metadata.num_rows, stored.metadata.num_columns, str(path))
            frame = stored.read().to_pandas()
        if frame.index.name or not isinstance(frame.index, pd.RangeIndex):
            frame = frame.reset_index(allow_duplicates=True)
        table = pyarrow.Table.from_pandas(frame, preserve_index=False)
        csv.write_csv(table, text, csv.WriteOptions(delimiter="\t"))
    except (GenesiftError, MemoryError):
        raise
    except Exception as error:  # pyarrow and pandas raise many kinds for a damaged file
        raise DataError(
            f"{path} is not a Parquet file with one flat table ({error}). "
            "If it is cut short, download it again."
        ) from None
    return text.getvalue()
