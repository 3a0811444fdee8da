"""File formats. Importing this package loads none of them."""

CHECKPOINT = "checkpoint.npz"
"""The name of a checkpoint or shard in its output folder."""
