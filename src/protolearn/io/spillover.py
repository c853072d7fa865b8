"""Compensation: taking from each detector the light that other detectors' dyes spill into it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..engine import Array
from ..runtime.wording import listed

_KEYWORDS = ("spillover", "spill", "comp")  # as FlowIO spells them, without the dollar sign
_COMPENSATED = re.compile(r"(FJ)?Comp-", re.I)  # how FlowJo names the channels that it exports
_MOST_CONDITION = 1e6  # past this, an inverse leaves one digit of a 32-bit intensity
_PERCENT = 100  # on the diagonal, where an instrument states the shares in per cent
_DAMAGED = "the spillover matrix is damaged"


class NoCompensationError(Exception):
    """Says why a file's intensities are left as they are."""


@dataclass(frozen=True)
class Compensation:
    """The `inverse` of the spillover matrix among some `channels`, which count from 0.

    Row i of that matrix has the share of dye i's signal that each detector sees. So an event's
    observed row is its true row times the matrix (Spidlen et al. 2010, FCS 3.1).
    """

    channels: list[int]
    inverse: Array

    @classmethod
    def of(cls, keywords: Mapping[str, str], detectors: Sequence[str]) -> "Compensation":
        """That of a file whose $PnN are `detectors`, or else a `NoCompensationError`."""
        stated = [keywords[key] for key in _KEYWORDS if keywords.get(key, "").strip(" 0")]
        names, matrix = _parsed(stated[0]) if stated else ([], np.empty((0, 0)))
        places = {str(j + 1): j for j in range(len(detectors))}  # some instruments give numbers
        places |= {name: j for j, name in enumerate(detectors) if not _COMPENSATED.match(name)}
        absent = [name for name in names if name not in places]
        if (absent or not names) and any(map(_COMPENSATED.match, detectors)):
            raise NoCompensationError("the channels' names say that this was done before")
        if not names:
            raise NoCompensationError("there is no spillover matrix")
        if absent:
            raise NoCompensationError(f"the spillover matrix needs the absent {listed(absent, 3)}")
        if np.array_equal(matrix, np.eye(len(names))):
            raise NoCompensationError("the spillover matrix states no spillover")
        if np.linalg.cond(matrix) > _MOST_CONDITION:
            raise NoCompensationError("the spillover matrix is singular")
        return cls([places[name] for name in names], np.linalg.inv(matrix).astype(np.float32))

    def apply(self, intensities: Array) -> None:
        """In place, on linear intensities of the shape (channels, events)."""
        intensities[self.channels] = self.inverse.T @ intensities[self.channels]


def _parsed(text: str) -> tuple[list[str], Array]:
    """From a count, as many names, and the matrix row by row, all parted by commas."""
    first, *cells = (cell.strip() for cell in text.strip(", ").split(","))
    count = int(first) if first.isdecimal() else 0
    if count and len(cells) == count**2:
        # The $COMP of FCS 3.0, which does not tell whether the instrument has applied it.
        raise NoCompensationError("the matrix does not name its channels")
    names = cells[:count]
    try:
        matrix = np.array(cells[count:], float).reshape(count, count)
    except ValueError:
        raise NoCompensationError(_DAMAGED) from None
    if not count or len(set(names)) < count or not np.isfinite(matrix).all():
        raise NoCompensationError(_DAMAGED)
    if (matrix.diagonal() == _PERCENT).all():
        matrix /= _PERCENT
    return names, matrix
