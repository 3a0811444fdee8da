"""File formats. Each module loads on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["labels", "motifs"],
    submod_attrs={
        "expression": ["read_expression"],
        "fasta": ["read_fasta"],
        "labels": ["read_class_vector", "read_labels", "read_sheet"],
    },
)

CHECKPOINT = "checkpoint.npz"
"""The name of a checkpoint or shard in its output folder."""
MODEL = "model.json"
"""The name of a trained classifier in its output folder."""
