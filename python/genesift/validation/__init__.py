"""Cross-validation, in which every learned step is learned again in each split."""

from genesift.validation.api import validate
from genesift.validation.result import Validation

__all__ = ["Validation", "validate"]
