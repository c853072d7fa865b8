"""Where a map's units lie, and which are neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..engine import Array
from ..engine.loops.lattice import Grid
from ..fitting.checks import check_choice, check_count
from ..runtime.errors import InputError

MOST_UNITS = 100_000  # a batch step pairs each unit with every other
_ENDLESS = 1e9  # the period of a flat map, so long that no way round is ever shorter
_LEAST_EXPONENT = -500  # keeps far units from underflow, so each still follows the rows nearest it
_PULLS_AT_ONCE = 2**19  # pairs of units, so that a large map needs no units x units matrix
_VECTOR = 32  # the engine reads positions in whole vectors, so they are padded to a multiple


@dataclass(frozen=True)
class Lattice:
    """Units are numbered row by row. Neighbours lie 1 apart: four of them on a rectangular
    lattice, and six on a hexagonal one, whose odd rows are shifted half a unit to the right."""

    rows: int
    columns: int
    hexagonal: bool = True
    toroidal: bool = False

    @classmethod
    def of(
        cls,
        shape: int | Sequence[int] | None,
        topology: str = "hexagonal",
        toroidal: bool = False,
    ) -> "Lattice":
        """`shape` is (rows, columns), or the length of a chain."""
        check_choice("topology", topology, ("hexagonal", "rectangular"))
        given = np.atleast_1d(np.asarray(shape, object)).tolist()
        sides = [1, *given] if len(given) == 1 else given
        if len(sides) != 2:
            raise InputError(f"shape must be (rows, columns), or a chain's length, not {shape}.")
        for side in sides:
            check_count("Each side of shape", side)
        rows, columns = map(int, sides)
        if rows * columns > MOST_UNITS:
            raise InputError(f"{rows * columns:,} units are more than the limit, {MOST_UNITS:,}.")
        hexagonal = topology == "hexagonal" and min(sides) > 1
        if hexagonal and toroidal and rows % 2:
            raise InputError(
                f"A hexagonal torus closes only with an even number of rows, not {rows}."
            )
        return cls(rows, columns, hexagonal=hexagonal, toroidal=bool(toroidal))

    def __len__(self) -> int:
        return self.rows * self.columns

    @property
    def _pitch(self) -> float:
        """From one row to the next."""
        return 0.75**0.5 if self.hexagonal else 1.0

    @property
    def _shift(self) -> float:
        """Of the odd rows, to the right."""
        return 0.5 if self.hexagonal else 0.0

    @property
    def _periods(self) -> Array:
        if self.toroidal:
            return np.array([self.columns, self.rows * self._pitch])
        return np.full(2, _ENDLESS)

    @property
    def positions(self) -> Array:
        """(units, 2): x and y."""
        row, column = np.divmod(np.arange(len(self)), self.columns)
        return np.column_stack([column + self._shift * (row % 2), row * self._pitch])

    def _lengths(self, offsets: Array) -> Array:
        offsets = np.abs(offsets)
        return np.linalg.norm(np.minimum(offsets, self._periods - offsets), axis=-1)

    def apart(self, a: Array, b: Array) -> Array:
        """The distances on the lattice between the units `a` and `b`."""
        positions = self.positions
        return self._lengths(positions[a] - positions[b])

    def edges(self) -> tuple[Array, Array]:
        """Every pair of neighbours, once in each order."""
        row, column = np.divmod(np.arange(len(self)), self.columns)
        around = [
            (row + down) % self.rows * self.columns + (column + right) % self.columns
            for down in (-1, 0, 1)
            for right in (-1, 0, 1)
        ]
        units = np.tile(np.arange(len(self)), len(around))
        a, b = np.unique([units, np.concatenate(around)], axis=1)
        touching = np.isclose(self.apart(a, b), 1)
        return a[touching], b[touching]

    def pulls(self, radius: float, bubble: bool) -> Iterator[tuple[slice, Array]]:
        """The neighbourhood function from a few units at a time to all units."""
        down, right = np.mgrid[1 - self.rows : self.rows, 1 - self.columns : self.columns]
        windows = []
        for sign in (1, -1):  # it depends only on the offset, and on whether the row is odd
            x = right + self._shift * sign * (down % 2)
            scaled = self._lengths(np.stack([x, down * self._pitch], axis=-1)) / radius
            table = _neighbourhood(scaled, bubble)
            windows.append(sliding_window_view(table, (self.rows, self.columns))[::-1, ::-1])
        step = max(_PULLS_AT_ONCE // len(self), 1)
        for row in range(self.rows):
            for start in range(0, self.columns, step):
                block = windows[row % 2][row, start : start + step]
                first = row * self.columns + start
                yield slice(first, first + len(block)), block.reshape(len(block), -1)

    def smooth(self, values: Array, radius: float, bubble: bool = False) -> Array:
        """For each unit, the sum of all units' `values` times the neighbourhood function."""
        return np.concatenate([block @ values for _, block in self.pulls(radius, bubble)])

    def grid(self, bubble: bool) -> Grid:
        """This lattice, for the engine's online loops."""
        x, y = np.pad(self.positions.T, [(0, 0), (0, -len(self) % _VECTOR)]).copy()
        return Grid(x, y, float(self._periods[0]), float(self._periods[1]), bubble)

    def place(self, plane: Array) -> Array:
        """The unit of each point, when the lattice is laid over the standardised `plane` (n, 2),
        with its longer side along the first axis."""
        standard = plane / (plane.std(axis=0) + 1e-300)
        along, across = (standard.T / 4 + 0.5).clip(0, 1 - 1e-9)  # two deviations to each side
        down, right = (along, across) if self.rows > self.columns else (across, along)
        return (down * self.rows).astype(int) * self.columns + (right * self.columns).astype(int)


def _neighbourhood(scaled: Array, bubble: bool) -> Array:
    """Kohonen's h, at distances on the lattice that are in units of the radius."""
    if bubble:
        return (scaled <= 1 + 1e-9).astype(float)
    return np.exp(np.maximum(-(scaled**2) / 2, _LEAST_EXPONENT))
