"""Gene sets in GSEA's GMT format: a name, a description and the members on each line."""

from genesift.errors import DataError
from genesift.io.lines import held, open_lines
from genesift.io.text import FilePath


def read_gene_sets(path: FilePath) -> dict[str, list[str]]:
    """Read the members of each set of a GMT file.

    Args:
        path: The file, as MSigDB, Enrichr, g:Profiler or `clusters.gmt` have it.
    """
    sets: dict[str, list[str]] = {}
    with open_lines(path, separators="\t;,") as lines:
        for line in held(lines, path):
            name, *cells = line.cells()
            members = [cell for cell in cells[1:] if cell]
            if line.is_comment() or not members:
                continue
            if sets.setdefault(name, members) != members:
                raise lines.fault(
                    line.number, f'there is another set called "{name}" above. Rename one.'
                )
    if not sets:
        raise DataError(
            f"{path} holds no gene set. Each line of a GMT file has a set's name, a description "
            "and then its genes, with tabs between them."
        )
    return sets
