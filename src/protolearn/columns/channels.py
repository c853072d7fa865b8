"""Runs of columns that form a curve, such as a spectrum or a series."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import polars as pl
import scipy  # whose parts are loaded when they are first used

from ..engine import Array
from ..engine.ranks import ranks_of
from ..engine.thinning import thinning
from ..io.cells import Notation
from ..io.pictures import Canvas
from ..program.curve_gaps import bridged
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .cells.column import Column
from .coded import Columns
from .detect.far_values import tame_part
from .kinds.derivations import Derived, Filter
from .kinds.number import Number
from .table import Table

_FEWEST_CHANNELS = 20
_MOST_PREPARED = 2500  # channels; a preparation is a square matrix of that side
_MEASURED = 300  # rows
_NEIGHBOURLY = 0.7  # the least correlation of neighbouring channels, in the median
_WINDOW = 0.1  # of the channels, over which a derivative is taken
_WIDEST_WINDOW = 25

_LEAST_WINDOW = 5
PREPARATIONS = {
    "log": "logs of its shares",
    "snv": "standardised",
    "baseline": "without its baseline",
    "smooth": "smoothed",
    "derivative": "first derivative",
    "derivative2": "second derivative",
}

_RANGES = 20
_NUMBERED = re.compile(r"^(\D*?)(\d+(?:[.,]\d+)?)(\D*)$")


@dataclass(frozen=True)
class Channels:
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

    def limits_in(self, X: Array) -> Array:
        """(2, channels): a whole range beyond each channel's values, less its far ones."""
        ends = np.tile([[-np.inf], [np.inf]], len(self.cells))
        for j, cells in enumerate(np.sort(X[:, self.cells], axis=0).T):
            tame = tame_part(cells[~np.isnan(cells)])
            if tame.size and tame[0] < tame[-1]:
                ends[:, j] = tame[[0, -1]] + np.ptp(tame) * np.array([-1, 1])
        return ends

    def preparations(self, X: Array, public: Array) -> Iterator[Derived]:
        """The usual ones: each row standardised or not, without its baseline or not, and
        Savitzky and Golay's (1964) derivatives; for counts, the logs of their shares. Limits
        are taken from the `public` form of the rows `X`."""
        if len(self.cells) > _MOST_PREPARED:
            return
        shapes = (), ("baseline",), ("derivative",), ("derivative2",)
        tried = [(*first, *shape) for first in ((), ("snv",)) for shape in shapes][1:]
        cells = np.nan_to_num(X[:, self.cells])
        if (cells >= 0).all() and not (cells % 1).any():
            tried.append(("log",))
        limits = self.limits_in(public)
        for steps in tried:
            step = replace(filter_of(self.cells, steps), limits=limits)
            if {"derivative", "derivative2"} & set(steps):
                # The ends would repeat the first and the last whole window, and so multiply them.
                half = _window(len(self.cells)) // 2
                step.matrix[:, :half] = step.matrix[:, -half:] = 0
            yield Derived(step, (step.name,) * len(self.cells), replaces=True)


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
    X = ranks_of(bridged(X.astype(float)), axis=0)  # so that a few spikes do not hide it
    Z = X - X.mean(axis=0)
    Z /= Z.std(axis=0) + 1e-300
    near, far = (np.median((Z[:, lag:] * Z[:, :-lag]).mean(axis=0)) for lag in (1, X.shape[1] // 3))
    return bool(near >= _NEIGHBOURLY and near - far >= 0.3 * (1 - far))


def _window(channels: int) -> int:
    return int(np.clip(_WINDOW * channels, _LEAST_WINDOW, _WIDEST_WINDOW)) | 1


def filter_of(cells: Array, steps: Sequence[str]) -> Filter:
    """The `steps` of `PREPARATIONS`, which act in that order."""
    for step in steps:
        if step not in PREPARATIONS:
            raise InputError(
                f'There is no step "{step}"; there are {listed(list(PREPARATIONS), 9)}.'
            )
    count, matrix = len(cells), np.eye(len(cells))
    if count < _LEAST_WINDOW:
        raise InputError(f"A curve needs at least {_LEAST_WINDOW} channels, not {count}.")
    if "baseline" in steps:
        parabolas = np.linalg.qr(np.vander(np.linspace(-1, 1, count), 3))[0]
        matrix -= parabolas @ parabolas.T
    for order, step in enumerate(("smooth", "derivative", "derivative2")):
        if step in steps:
            matrix = scipy.signal.savgol_filter(matrix, _window(count), 2, deriv=order)
    name = ", ".join(words for step, words in PREPARATIONS.items() if step in steps)
    return Filter(cells, matrix, "snv" in steps, "log" in steps, name)


def on_grid(table: Table, names: Sequence[str]) -> tuple[Table, str] | None:
    """The table with the channels among `names` that it lacks, and a remark; if it has the same
    curve at other positions over the same range."""

    def channels(names: Sequence[str]) -> dict[tuple[str, str], dict[float, str]]:
        found: dict[tuple[str, str], dict[float, str]] = {}
        for match in filter(None, map(_NUMBERED.match, names)):
            found.setdefault((match[1], match[3]), {})[float(match[2].replace(",", "."))] = (
                match.string
            )
        return found

    theirs = channels(table.names)
    for key, known_channels in channels(names).items():
        given, lacking = (
            theirs.get(key, {}),
            {x: n for x, n in known_channels.items() if not table.get(n)},
        )
        if (
            not lacking
            or min(len(given), len(known_channels)) < _FEWEST_CHANNELS
            or set(given) <= set(known_channels)
        ):
            continue
        axis = np.array(sorted(given))
        step = np.diff(axis).max()
        if min(known_channels) < axis[0] - step or max(known_channels) > axis[-1] + step:
            continue
        curves = bridged(np.column_stack([table.numbers(table[given[x]]) for x in axis]))
        spline = scipy.interpolate.make_interp_spline(axis, np.eye(len(axis)))
        values = (curves @ spline(list(lacking)).T).T
        new = [
            Column(name, Notation(), pl.Series(filled))
            for name, filled in zip(lacking.values(), values)
        ]
        remark = (
            f"The curves have {len(given):,} channels, and were interpolated to the model's "
            f"{len(known_channels):,}."
        )
        return replace(table, columns=[*table.columns, *new]), remark
    return None


def curves_in(columns: Columns, X: Array) -> list[Channels]:
    """The curves among the columns of the coded rows `X`."""
    curves: list[Channels] = []
    if Canvas.named(columns.names):
        return curves
    for cells in _runs(columns) if len(columns) >= _FEWEST_CHANNELS else ():
        if not _is_smooth(X[thinning(len(X), _MEASURED), cells]):
            continue
        names = [_NUMBERED.match(columns.names[j]) for j in cells]
        positions = np.array([float(n[2].replace(",", ".")) if n else np.nan for n in names])
        if not ((np.diff(positions) > 0).all() or (np.diff(positions) < 0).all()):
            positions = np.arange(1.0, len(cells) + 1)
        curves.append(Channels(cells, positions, names[0][3].strip(" _") if names[0] else ""))
    return curves
