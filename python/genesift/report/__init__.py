"""Figures and reports.

`commands` says what each result's report holds, `plotting` draws, and `page` makes the HTML.
This module imports none of them: a command reads it before its work starts.
"""

PAGE = "report.html"

_SELECT = (
    "heatmap",
    "volcano",
    "sets",
    "gene_sets",
    "markers",
    "survival",
    "outcome",
    "pca",
    "null",
    "versus_t",
    "modules",
    "sam",
    "neighbourhood",
)
_VALIDATE = ("error", "roc", "confusion", "stability")
_FIGURES = {
    "inspect": ("distributions", "correlation", "pca"),
    "select": _SELECT,
    "merge": _SELECT,
    "pairs": ("pairs", "null"),
    "validate": _VALIDATE,
    "train": ("heatmap", *_VALIDATE),
    "predict": ("confidence", "roc", "confusion", "pca", "heatmap"),
    "discover": ("pca", "consensus", "confidence", "bic", "heatmap"),
    "qt": ("profiles", "heatmap", "pca", "gene_sets", "traits", "thresholds", "null"),
    "kmeans": ("profiles", "heatmap", "pca", "gene_sets", "traits", "distortion"),
    "neighbors": ("profiles", "null"),
    "motif": ("logos", "known", "positions"),
}


def file_names(command: str) -> tuple[str, ...]:
    """Every file that a command's report may put in its folder."""
    figures = _FIGURES.get(command)
    return (PAGE, *(f"{name}.svg" for name in figures)) if figures else ()
