"""Starting centroids for k-means."""

import pandas as pd

from genesift import notes
from genesift.io.lines import open_lines
from genesift.io.table.header import find_top
from genesift.io.table.model import TableOptions
from genesift.io.table.read import read_table
from genesift.io.text import FilePath


def read_centroids(path: FilePath, of: str) -> pd.DataFrame:
    """Read one centroid to a line: bare numbers, or a table such as `centroids.tsv`.

    Args:
        path: The file. Without a header its columns are numbered from 0, and so match by position.
        of: What the centroids stand among: "genes" or "samples".
    """
    # The notes would speak of the centroids as genes or samples.
    with notes.sent_to():
        frame = read_table(path, TableOptions(samples_in_rows=of == "samples")).matrix.to_frame()
        with open_lines(path, None) as lines:
            is_bare = not find_top(lines).line
    frame = frame if of == "samples" else frame.T
    if is_bare:
        frame.columns = pd.RangeIndex(frame.shape[1])
    return frame
