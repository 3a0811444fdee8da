"""Expression tables."""

import pandas as pd

from genesift.io.text import FilePath, open_text


def read_expression(path: FilePath) -> pd.DataFrame:
    """Read a table with genes in rows, and return samples × genes."""
    with open_text(path) as file:
        separator = "\t" if "\t" in file.readline() else ","
    with open_text(path) as file:
        table = pd.read_csv(file, sep=separator, index_col=0, converters={0: str})
    texts = table.select_dtypes(exclude="number")
    numbers = table.drop(columns=texts.columns).to_numpy(dtype=float).copy(order="C")
    frame = pd.DataFrame(numbers.T, table.columns.drop(texts.columns), table.index, copy=False)
    descriptions = texts.iloc[:, 0].dropna().to_dict() if texts.shape[1] else {}
    frame.attrs.update(descriptions=descriptions, source=str(path))
    return frame
