"""Opening files of format 1. Nothing else in the package knows of that format."""

from collections.abc import Mapping

from ...engine import Array
from ..codec import Reader
from .shapes import check

_RENAMED = {"AutoLVQ": "MatrixAutoLVQ", "Trial": "MatrixTrial"}


def read(stored: dict[str, object], arrays: Mapping[str, Array]) -> object:
    """The model that a manifest of format 1 describes; a `ValueError` if it is not whole."""
    check(stored, arrays)
    return Reader(arrays, _RENAMED).decode(stored)
