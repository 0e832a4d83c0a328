"""The translation of each of ATen's ops. Importing a module enters its ops in the table."""

from . import indexing, layers, pointwise, reductions, views  # noqa: F401
from .table import TRANSLATIONS, Call

__all__ = ["TRANSLATIONS", "Call"]
