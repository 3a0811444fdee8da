"""A look at a table and its labels before any analysis, and a clean copy of both."""

from genesift.inspection.result import Inspection
from genesift.inspection.survey import inspect_table

__all__ = ["Inspection", "inspect_table"]
