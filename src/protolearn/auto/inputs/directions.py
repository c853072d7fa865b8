"""The parameter `monotone`: the columns with which an answer may only rise, or only fall."""

from collections.abc import Mapping

import numpy as np

from ...columns.coded import Columns
from ...columns.kinds.number import Number
from ...engine import Array
from ...fitting.inputs import column_index
from ...runtime.errors import InputError
from ...runtime.wording import listed

_LISTED = 20  # columns; more would swamp a message


def directions_of(monotone: Mapping[str | int, int] | None, columns: Columns) -> Array:
    """For each column, 1 or −1; or 0 if it is free."""
    if not isinstance(monotone, Mapping | None):
        raise InputError("monotone must map columns to 1 or -1, such as {'dose': 1}.")
    directions = np.zeros(len(columns), int)
    for name, direction in (monotone or {}).items():
        column = column_index(columns, name)
        if direction not in (1, -1, 0):
            raise InputError(f'The direction of "{name}" must be 1 or -1, not {direction!r}.')
        if columns.features[column].kind != Number.kind:
            numbers = [feature.name for feature in columns.features if feature.kind == Number.kind]
            raise InputError(
                f'"{name}" has no order, so no direction. These have: {listed(numbers, _LISTED)}.'
            )
        directions[column] = direction
    return directions
