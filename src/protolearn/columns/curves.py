"""Runs of columns that form a curve, such as a spectrum or a series."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.signal import savgol_filter

from ..engine import Array
from .coded import Columns
from .number import Number
from .steps import Derived, Filter, bridged

_FEWEST_CHANNELS = 20
_MOST_PREPARED = 2500  # channels; a preparation is a square matrix of that side
_MEASURED = 300  # rows
_NEIGHBOURLY = 0.7  # the least correlation of neighbouring channels, in the median
_WINDOW = 0.1  # of the channels, over which a derivative is taken
_WIDEST_WINDOW = 25

_RANGES = 20
_NUMBERED = re.compile(r"^(\D*?)(\d+(?:[.,]\d+)?)(\D*)$")


@dataclass(frozen=True)
class Spectrum:
    """The columns `cells`, which lie at `positions` on an axis."""

    cells: Array
    positions: Array
    unit: str = ""  # such as "nm", if the names have one

    def span(self, first: int, last: int) -> str:
        """Words for the channels from `first` to `last`."""
        low, high = self.positions[[first, last]]
        return f"{low:g} to {high:g} {self.unit}".strip()

    def ranges(self) -> list[tuple[str, Array]]:
        """The curve in pieces that a reason can name, each with its columns."""
        pieces = np.array_split(np.arange(len(self.cells)), min(_RANGES, len(self.cells) // 4))
        return [(self.span(piece[0], piece[-1]), self.cells[piece]) for piece in pieces]

    def preparations(self, X: Array) -> Iterator[Derived]:
        """The usual ones: each row standardised or not, without its baseline or not, and
        Savitzky and Golay's (1964) derivatives; for counts, the logs of their shares."""
        count = len(self.cells)
        if count > _MOST_PREPARED:
            return
        window = int(np.clip(_WINDOW * count, 5, _WIDEST_WINDOW)) | 1
        baseline = np.linalg.qr(np.vander(np.linspace(-1, 1, count), 3))[0]
        identity = np.eye(count)
        matrices = {
            "": identity,
            "without its baseline": identity - baseline @ baseline.T,
            "first derivative": savgol_filter(identity, window, 2, deriv=1),
            "second derivative": savgol_filter(identity, window, 2, deriv=2),
        }
        for is_standardised in (False, True):
            for words, matrix in matrices.items():
                if name := ", ".join(filter(None, ["standardised" * is_standardised, words])):
                    step = Filter(self.cells, matrix, is_standardised, name=name)
                    yield Derived(step, (name,) * count, replaces=True)
        cells = np.nan_to_num(X[:, self.cells])
        if (cells >= 0).all() and not (cells % 1).any():
            step = Filter(self.cells, identity, is_logged=True, name="logs of its shares")
            yield Derived(step, (step.name,) * count, replaces=True)


def _runs(columns: Columns) -> Iterator[Array]:
    """Neighbouring columns of numbers whose names differ only in a number; or all those columns."""

    def stem(j: int) -> tuple[str, str] | bool | None:
        feature = columns.features[j]
        if feature.kind != Number.kind:
            return None
        return (found[1], found[3]) if (found := _NUMBERED.match(feature.name)) else True

    for key, run in groupby(range(len(columns)), stem):
        if key is not None and len(cells := np.array(list(run))) >= _FEWEST_CHANNELS:
            yield cells


def _is_smooth(X: Array) -> bool:
    """Whether each channel is like the next, and more so than like one far off."""
    X = X[~np.isnan(X).all(axis=1)]
    if len(X) < 3:
        return False
    X = bridged(X.astype(float))
    Z = X - X.mean(axis=0)
    Z /= Z.std(axis=0) + 1e-300
    near, far = (np.median((Z[:, lag:] * Z[:, :-lag]).mean(axis=0)) for lag in (1, X.shape[1] // 3))
    return bool(near >= _NEIGHBOURLY and near - far >= 0.3 * (1 - far))


def curves_in(columns: Columns, X: Array) -> list[Spectrum]:
    """The curves among the columns of the coded rows `X`."""
    curves = []
    for cells in _runs(columns) if len(columns) >= _FEWEST_CHANNELS else ():
        if not _is_smooth(X[:: len(X) // _MEASURED + 1, cells]):
            continue
        names = [_NUMBERED.match(columns.names[j]) for j in cells]
        positions = np.array([float(n[2].replace(",", ".")) if n else np.nan for n in names])
        if not ((np.diff(positions) > 0).all() or (np.diff(positions) < 0).all()):
            positions = np.arange(1.0, len(cells) + 1)
        curves.append(Spectrum(cells, positions, names[0][3].strip(" _") if names[0] else ""))
    return curves
