"""Runs of columns that form a curve, such as a spectrum or a series."""

import re
from collections.abc import Collection, Iterator, Sequence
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
from .kinds.shared.derivations import Derived, Filter
from .table import Table

_FEWEST_CHANNELS = 20  # fewer are more likely separate measurements that happen to be numbered
_MOST_PREPARED = 2500  # channels; a preparation is a square matrix of that side
_MEASURED = 300  # rows are enough for a median of correlations; more only cost time
_NEIGHBOURLY = 0.7  # the least correlation of neighbouring channels, in the median
_LOCAL = 0.3  # of what far channels do not share, neighbours must, or they only share a level
_WINDOW = 0.1  # of the channels, over which a derivative is taken
_WIDEST_WINDOW = 25  # channels; a wider one would flatten narrow bands
_LEAST_WINDOW = 5  # a parabola through three channels would smooth nothing

PREPARATIONS = {
    "log": "logs of its shares",
    "snv": "standardised",
    "baseline": "without its baseline",
    "smooth": "smoothed",
    "derivative": "first derivative",
    "derivative2": "second derivative",
}

_RANGES = 20  # of a curve, each of which is named as one reason
_FEWEST_IN_A_RANGE = 4  # channels, so that a reason names a band and no single channel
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
        count = min(_RANGES, len(self.cells) // _FEWEST_IN_A_RANGE)
        pieces = np.array_split(np.arange(len(self.cells)), count)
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
        shapes = "baseline", "derivative", "derivative2"
        tried: list[tuple[str, ...]] = [(shape,) for shape in shapes]
        tried += [("snv",), *(("snv", shape) for shape in shapes)]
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


def _stem(name: str) -> tuple[str, ...]:
    """What stands before and after the number in a name; nothing if it has no one number."""
    match = _NUMBERED.match(name)
    return (match[1], match[3]) if match else ()


def _position(name: str) -> float:
    """The number in a name, or NaN."""
    match = _NUMBERED.match(name)
    return float(match[2].replace(",", ".")) if match else np.nan


def _runs(columns: Columns) -> Iterator[Array]:
    """Neighbouring columns of numbers whose names differ only in a number; or all those columns."""

    def stem(j: int) -> tuple[str, ...] | None:
        feature = columns.features[j]
        return None if feature.is_typed else _stem(feature.name)

    for key, run in groupby(range(len(columns)), stem):
        cells = list(run)
        if key is not None and len(cells) >= _FEWEST_CHANNELS:
            yield np.array(cells)


def _is_smooth(X: Array) -> bool:
    """Whether each channel is like the next, and more so than like one far off."""
    X = X[~np.isnan(X).all(axis=1)]
    if len(X) < 3:
        return False
    X = ranks_of(bridged(X.astype(float)), axis=0)  # so that a few spikes do not hide it
    Z = X - X.mean(axis=0)
    Z /= Z.std(axis=0) + 1e-300

    def correlation(lag: int) -> float:
        return np.median((Z[:, lag:] * Z[:, :-lag]).mean(axis=0))

    near = correlation(1)
    far = correlation(X.shape[1] // 3)
    return bool(near >= _NEIGHBOURLY and near - far >= _LOCAL * (1 - far))


def _window(channels: int) -> int:
    """An odd number of channels, so that it has a middle."""
    width = int(np.clip(_WINDOW * channels, _LEAST_WINDOW, _WIDEST_WINDOW))
    return width if width % 2 else width + 1


def filter_of(cells: Array, steps: Sequence[str]) -> Filter:
    """The `steps` of `PREPARATIONS`, which act in that order."""
    for step in steps:
        if step not in PREPARATIONS:
            raise InputError(
                f'There is no step "{step}"; there are {listed(list(PREPARATIONS), 9)}.'
            )
    count = len(cells)
    matrix = np.eye(count)
    if count < _LEAST_WINDOW:
        raise InputError(f"A curve needs at least {_LEAST_WINDOW} channels, not {count}.")
    if "baseline" in steps:
        parabolas = np.linalg.qr(np.vander(np.linspace(-1, 1, count), 3))[0]
        matrix -= parabolas @ parabolas.T
    for order, step in enumerate(("smooth", "derivative", "derivative2")):
        if step in steps:
            matrix = scipy.signal.savgol_filter(matrix, _window(count), polyorder=2, deriv=order)
    name = ", ".join(words for step, words in PREPARATIONS.items() if step in steps)
    return Filter(
        cells, matrix, is_standardised="snv" in steps, is_logged="log" in steps, name=name
    )


def _channels_by_stem(names: Sequence[str]) -> dict[tuple[str, ...], dict[float, str]]:
    """The numbered `names`, by their stem and their position."""
    channels: dict[tuple[str, ...], dict[float, str]] = {}
    for name in names:
        if stem := _stem(name):
            channels.setdefault(stem, {})[_position(name)] = name
    return channels


def _can_interpolate(given: Collection[float], wanted: Collection[float]) -> bool:
    """Whether the `given` positions are another grid, over the range of the `wanted` ones."""
    if min(len(given), len(wanted)) < _FEWEST_CHANNELS or set(given) <= set(wanted):
        return False
    axis = np.array(sorted(given))
    step = np.diff(axis).max()
    return bool(axis[0] - step <= min(wanted) and max(wanted) <= axis[-1] + step)


def _interpolated(table: Table, given: dict[float, str], lacking: dict[float, str]) -> list[Column]:
    axis = np.array(sorted(given))
    curves = bridged(np.column_stack([table.numbers(table[given[x]]) for x in axis]))
    spline = scipy.interpolate.make_interp_spline(axis, np.eye(len(axis)))
    channels = (curves @ spline(list(lacking)).T).T
    named = zip(lacking.values(), channels)
    return [Column(name, Notation(), pl.Series(values)) for name, values in named]


def on_grid(table: Table, names: Sequence[str]) -> tuple[Table, str] | None:
    """The table with the channels among `names` that it lacks, and a remark; if it has the same
    curve at other positions over the same range."""
    in_table = _channels_by_stem(table.names)
    for stem, wanted in _channels_by_stem(names).items():
        given = in_table.get(stem, {})
        lacking = {position: name for position, name in wanted.items() if not table.get(name)}
        if lacking and _can_interpolate(given, wanted):
            columns = [*table.columns, *_interpolated(table, given, lacking)]
            remark = (
                f"The curves have {len(given):,} channels, and were interpolated to the model's "
                f"{len(wanted):,}."
            )
            return replace(table, columns=columns), remark
    return None


def _channels_named(cells: Array, names: Sequence[str]) -> Channels:
    """At the numbers in their `names` if these rise or fall throughout, and else at 1, 2, …"""
    positions = np.array(list(map(_position, names)))
    steps = np.diff(positions)
    if not ((steps > 0).all() or (steps < 0).all()):
        positions = np.arange(1.0, len(cells) + 1)
    stem = _stem(names[0])
    return Channels(cells, positions, unit=stem[1].strip(" _") if stem else "")


def curves_in(columns: Columns, X: Array) -> list[Channels]:
    """The curves among the columns of the coded rows `X`."""
    if len(columns) < _FEWEST_CHANNELS or Canvas.named(columns.names):
        return []
    rows = thinning(len(X), _MEASURED)
    smooth = (cells for cells in _runs(columns) if _is_smooth(X[rows, cells]))
    return [_channels_named(cells, [columns.names[j] for j in cells]) for cells in smooth]
