"""A few of many rows, at even steps.

They span the whole table, even a sorted one, and need no random numbers.
"""

from typing import Protocol, Self, TypeVar


class _Sliceable(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> Self: ...


Sliceable = TypeVar("Sliceable", bound=_Sliceable)


def thinning(count: int, most: int) -> slice:
    """Every so many of `count` rows, so that no more than `most` are left.

    Both may also be in cells, or in another unit of which each row has as many.
    """
    return slice(None, None, count // most + 1)


def thinned(rows: Sliceable, most: int) -> Sliceable:
    """No more than `most` of the `rows`, from the first on."""
    return rows[thinning(len(rows), most)]
