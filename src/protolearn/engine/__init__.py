"""Contiguous arrays, vector tiles, chunks and threads. All compiled code lives here."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
