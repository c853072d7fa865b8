"""Which values of a column a points table lists.

Many round values are tried, with those at which an effect bends or jumps. Only the `corners` among
them are listed.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...columns.cells.date_spellings import MINUTES
from ...columns.kinds.dates import CYCLES, TimeOfDay
from ...columns.kinds.shared.derivations import Cut, Step
from ...columns.kinds.shared.feature import Feature
from ...engine import Array
from ...program.operations import WORD
from .points_table import SINCE, written_unit

_TRIED = 160  # round values along a scale; ten for each of its segments
_TRIED_IN_A_SEGMENT = 20  # for where the knots are close, and the even values miss the bends
_AS_WELL = 0.9  # of the worst miss; a point that misses by so much mends it about as well
_HUNDREDTHS = 100  # of an hour or a day; a place in a cycle is written with two decimals


def round_values(low: float, high: float, count: int = _TRIED) -> Array:
    """At most about `count` even and round values that reach from `low` to `high`."""
    rough = (high - low or 1.0) / count
    unit = 10 ** np.floor(np.log10(rough))
    step = min(size * unit for size in (1, 2, 5, 10) if size * unit >= rough)
    multiples = np.arange(np.floor(low / step), np.ceil(high / step) + 1)
    return np.array([float(plain_number(value)) for value in multiples * step])


def plain_number(value: float) -> str:
    """Without the last digits, which are only rounding."""
    return f"{value:.12g}"


def _digits(value: float) -> int:
    """The fewer, the rounder; a last 5 is as round as a 0."""
    return len(plain_number(value).strip("-0.").rstrip("05"))


def corners(x: Array, y: Array, tolerance: Array | float) -> Array:
    """Few of the points, between which straight lines stay within the `tolerance` of all. Of those
    that would mend the worst miss about as well, the roundest is taken."""
    digits = np.array([_digits(value) for value in x])
    kept = [0, len(x) - 1]
    while True:
        lines = np.column_stack([np.interp(x, x[kept], values[kept]) for values in y.T])
        misses = (np.abs(lines - y) / tolerance).max(axis=1)
        if misses.max() <= 1:
            return np.unique(kept)
        worst = np.flatnonzero(misses >= max(_AS_WELL * misses.max(), 1))
        roundest = worst[np.lexsort([-misses[worst], digits[worst]])[0]]
        kept = sorted([*kept, roundest])


def tried_in_cycle(kind: str, steps: Sequence[Step | None]) -> Array:
    """Coded values through a day or a year, with both sides of each border of the `steps`."""
    unit = written_unit(kind)
    tried = [round_values(0, CYCLES[kind] * unit)]
    for step in steps:
        if isinstance(step, Cut):
            before = np.floor(_HUNDREDTHS * unit * step.borders) / _HUNDREDTHS
            tried += [before, before + 1 / _HUNDREDTHS]
    last = np.floor(_HUNDREDTHS * unit * CYCLES[kind] - 1) / _HUNDREDTHS
    return np.unique(np.concatenate(tried).clip(max=last).round(2)) / unit


def _along_knots(feature: Feature, kind: str, knots: Array) -> list[Array]:
    if kind == feature.kind and feature.seen and feature.seen.low >= 0:
        knots = np.unique(knots.clip(0))  # a straight scale reaches past the data
    if kind == TimeOfDay.kind:
        knots = np.unique(knots.clip(0, 1))
    in_segments = [round_values(low, high, _TRIED_IN_A_SEGMENT) for low, high in pairwise(knots)]
    return [round_values(knots[0], knots[-1]), *in_segments]


def _beside_borders(feature: Feature, cut: Cut, *, is_whole: bool) -> list[Array]:
    """The values just before and after each border, where values come in steps."""
    if not (is_whole or feature.is_typed):
        return []
    finest = 1 if is_whole else 1 / MINUTES
    borders = cut.borders[np.abs(cut.borders) < WORD / 4]  # the others only part words
    before = np.floor(borders / finest)
    return [(before + steps) * finest for steps in (0, 1)]


def tried_on_scale(
    feature: Feature, kind: str, knots: Sequence[Array], cuts: Sequence[Cut], *, is_whole: bool
) -> Array:
    """Coded values along the `knots` of a column's scales, around its `cuts`, and those that stand
    apart in it."""
    tried: list[Array] = []
    for of_scale in knots:
        tried += _along_knots(feature, kind, of_scale)
    for cut in cuts:
        tried += _beside_borders(feature, cut, is_whole=is_whole)
    if not tried:
        tried.append(np.zeros(1))
    apart = feature.seen.apart if feature.seen else ()
    values = np.unique(np.concatenate([*tried, apart]))
    values = values[values < WORD]
    return np.unique(values.round()) if is_whole and SINCE not in kind else values
