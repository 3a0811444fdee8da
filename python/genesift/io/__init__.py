"""File formats. Importing this package loads none of them."""

CHECKPOINT = "checkpoint.npz"
"""The name of a checkpoint or shard in its output folder."""
MODEL = "model.json"
"""The name of a trained classifier in its output folder."""
