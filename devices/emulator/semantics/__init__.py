"""What the vector ALU computes, in one table for all generations. Importing a module fills it."""

from . import comparisons, division, floats, integers
from .table import OPERATIONS, Operation

__all__ = ["OPERATIONS", "Operation", "comparisons", "division", "floats", "integers"]
