"""Are the groups separate, do they overlap, or are they only segments of one cloud?

A search finds some thin stretch in any cloud. So the groups are found again without a part of the
rows, and it is those rows that must thin out between them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from ...engine import Array
from .crossings import Crossings, across_small_pieces, across_straight_pieces
from .refinding import Refit, held_out
from .rule import Candidate
from .sample import Sample
from .views import View

SEPARATE = "separate"
OVERLAPPING = "overlapping"
NONE = "none"
_FEWEST_ROWS = 8  # a valley needs two rims, each of `_FEWEST_ON_A_RIM`


class _Levels(NamedTuple):
    """A valley is compared with the rim on each side. These are limits to the p-values."""

    of_lower: float  # beside the lower rim
    of_both: float  # of the product of the two


_LEVELS = _Levels(0.01, 1e-7)  # even clouds, which come closest, reached a product of 1e-6
_LEVELS_OF_A_HUMP = _Levels(0.1, 1e-13)  # a small group on the flank of a large one
_LEVELS_IF_CHEAP = _Levels(0.01, 1e-4)  # less is needed where the links say so too
_CHEAP = 0.25  # they do if the dearest border costs this share of the best finer partition's
_RIPPLE = 0.55  # heaps, and the many borders of a bent cloud, leave dips that are not this deep
_HEAPED = 0.02  # the share of the variance that is blur, from which a table has such heaps
_DEEP = 0.3  # between separate groups, the density falls to this share of the rim's
_HARDLY_LINKED = 0.01  # and hardly a link crosses even their dearest border

# A valley's middle and half its width, and half the width of the rims; the groups are 1 apart.
_WINDOWS = (
    *((middle, 0.15, 0.15) for middle in (-0.2, -0.1, 0.0, 0.1, 0.2)),
    (0.0, 0.3, 0.1),
    (0.0, 0.44, 0.05),
)
_RIMS = np.array([0.35, 0.5, 0.65])  # where they may lie: at a group's mean, or a little beside it
_FEWEST_ON_A_RIM = 4  # rows; a depth that is measured against fewer is mere chance


@dataclass(frozen=True)
class Verdict:
    """Its `name` is "separate", "overlapping" or "none"."""

    name: str
    depth: float = 1.0  # the density of held-out rows in the clearest valley, over its lower rim's
    p_value: float = 1.0  # of so few rows there, if it were no valley


class _Valley(NamedTuple):
    lower: float = 1.0  # the p-value beside the lower rim
    higher: float = 1.0
    depth: float = 1.0

    def passes(self, levels: _Levels) -> bool:
        return self.lower < levels.of_lower and self.lower * self.higher < levels.of_both


def can_be_tested(chosen: Candidate) -> bool:
    """Categories that are unrelated to everything are heaps, and no groups."""
    view = chosen.view
    has_only_heaps = view.sample.levels.any() and not view.is_telling.any()
    has_rows = len(view.sample) >= max(_FEWEST_ROWS, 2 * chosen.count)
    return chosen.count > 1 and has_rows and not has_only_heaps


def verdict_on(chosen: Candidate, next_price: float, refits: list[Refit]) -> Verdict:
    """`next_price` is that of the dearest border of the best finer partition."""
    together, each = _valleys(held_out(refits, chosen.labels, across_straight_pieces))
    sure = _beyond_ripples([together, *each], _LEVELS)
    if not _is_heaped(chosen.view, refits[0].fold.sample):
        sure += [
            valley for valley in each if valley.passes(_LEVELS) or valley.passes(_LEVELS_OF_A_HUMP)
        ]
    if chosen.dearest <= _CHEAP * next_price:
        all_along, each = _valleys(held_out(refits, chosen.labels, across_small_pieces))
        sure += _beyond_ripples([all_along, *each], _LEVELS_IF_CHEAP)
    deep = [valley for valley in sure if valley.depth <= _DEEP]
    if deep and chosen.dearest <= _HARDLY_LINKED:
        return _verdict(SEPARATE, min(deep))
    if sure:
        return _verdict(OVERLAPPING, min(sure))
    return _verdict(NONE, together)


def _verdict(name: str, clearest: _Valley) -> Verdict:
    return Verdict(name, depth=clearest.depth, p_value=clearest.lower)


def _beyond_ripples(valleys: list[_Valley], levels: _Levels) -> list[_Valley]:
    return [valley for valley in valleys if valley.passes(levels) and valley.depth <= _RIPPLE]


def _is_heaped(view: View, sample: Sample) -> bool:
    blur = view.placed(sample) - view.points
    return bool(blur.var(axis=0).sum() >= _HEAPED * view.blurred.var(axis=0).sum())


def _valleys(crossings: Crossings) -> tuple[_Valley, list[_Valley]]:
    """That of all borders together, and that of each with Bonferroni's correction."""
    borders, border = np.unique(crossings.groups, axis=0, return_inverse=True)
    across = [crossings.places[border == b] for b in range(len(borders))]
    each = []
    for valley in map(_valley_in, across):
        lower, higher = (min(p * len(borders), 1) for p in (valley.lower, valley.higher))
        each.append(_Valley(lower, higher, valley.depth))
    # The fuller side comes first, or two opposite slopes would add up to a valley.
    turned = [-places if places.mean() > 0 else places for places in across]
    return _valley_in(np.concatenate([np.empty(0), *turned])), each


def _valley_in(places: Array) -> _Valley:
    """By binomial tests of the rows in a window between the groups against those on its rims."""
    line = np.sort(places)

    def count(middles: Array, reach: float) -> int:
        """The rows in the fullest of the windows about these `middles`."""
        inside = np.searchsorted(line, middles + reach) - np.searchsorted(line, middles - reach)
        return int(inside.max())

    valleys = [_Valley()]
    for middle, reach, rim_reach in _WINDOWS:
        on_rims = []
        for side in (-1, 1):
            is_past_valley = _RIMS - rim_reach > side * middle + reach - 1e-9
            on_rims.append(count(side * _RIMS[is_past_valley], rim_reach))
        lower, higher = sorted(on_rims)
        if lower >= _FEWEST_ON_A_RIM:
            inside = count(np.array([middle]), reach)
            chance = reach / (reach + rim_reach)
            p_lower, p_higher = (float(bdtr(inside, inside + n, chance)) for n in (lower, higher))
            valleys.append(_Valley(p_lower, p_higher, depth=(inside / reach) / (lower / rim_reach)))
    return min(valleys)._replace(depth=min(valley.depth for valley in valleys))
