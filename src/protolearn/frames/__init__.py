"""The user's columns: numbers and categories, their spellings, and the matrix that they make."""

from .columns import Coded, Columns, Feature

__all__ = ["Coded", "Columns", "Feature"]
