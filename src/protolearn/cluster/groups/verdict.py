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

SEPARATE, OVERLAPPING, NONE = "separate", "overlapping", "none"
_FEWEST_ROWS = 8

# A valley is compared with the rim on each side. The pairs are limits to the p-value beside the
# lower rim, and to the product of both. Even clouds, which come closest, reached 1e-6.
_LEVELS = 0.01, 1e-7
_LEVELS_OF_A_HUMP = 0.1, 1e-13  # a small group on the flank of a large one
_LEVELS_IF_CHEAP = 0.01, 1e-4  # where the links say so too:
_CHEAP = 0.25  # the dearest border's price, over that of the best finer partition
_RIPPLE = 0.55  # heaps, and the many borders of a bent cloud, leave dips that are not this deep
_HEAPED = 0.02  # the share of the variance that is blur, from which a table has such heaps
_DEEP, _HARDLY_LINKED = 0.3, 0.01  # the depth and the dearest border of separate groups

# A valley's middle and half its width, and half the width of the rims; the groups are 1 apart.
_WINDOWS = (
    *((middle, 0.15, 0.15) for middle in (-0.2, -0.1, 0.0, 0.1, 0.2)),
    (0.0, 0.3, 0.1),
    (0.0, 0.44, 0.05),
)
_RIMS = np.array([0.35, 0.5, 0.65])  # where they may lie
_FEWEST_ON_A_RIM = 4  # rows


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

    def passes(self, of_each: float, of_both: float) -> bool:
        return self.lower < of_each and self.lower * self.higher < of_both


def can_be_tested(chosen: Candidate) -> bool:
    """Categories that are unrelated to everything are heaps, and no groups."""
    view = chosen.view
    has_only_heaps = view.sample.levels.any() and not view.is_telling.any()
    has_rows = len(view.sample) >= max(_FEWEST_ROWS, 2 * chosen.count)
    return chosen.count > 1 and has_rows and not has_only_heaps


def verdict_on(chosen: Candidate, next_price: float, refits: list[Refit]) -> Verdict:
    """`next_price` is that of the dearest border of the best finer partition."""
    together, each = _valleys(held_out(refits, chosen.labels, across_straight_pieces))
    sure = [v for v in (together, *each) if v.passes(*_LEVELS) and v.depth <= _RIPPLE]
    if not _is_heaped(chosen.view, refits[0].fold.sample):
        sure += [v for v in each if v.passes(*_LEVELS) or v.passes(*_LEVELS_OF_A_HUMP)]
    if chosen.dearest <= _CHEAP * next_price:
        all_along, each = _valleys(held_out(refits, chosen.labels, across_small_pieces))
        sure += [
            v for v in (all_along, *each) if v.passes(*_LEVELS_IF_CHEAP) and v.depth <= _RIPPLE
        ]
    deep = [valley for valley in sure if valley.depth <= _DEEP]
    if deep and chosen.dearest <= _HARDLY_LINKED:
        name, clearest = SEPARATE, min(deep)
    else:
        name, clearest = (OVERLAPPING, min(sure)) if sure else (NONE, together)
    return Verdict(name, clearest.depth, clearest.lower)


def _is_heaped(view: View, sample: Sample) -> bool:
    blur = view.placed(sample) - view.points
    return bool(blur.var(axis=0).sum() >= _HEAPED * view.blurred.var(axis=0).sum())


def _valleys(crossings: Crossings) -> tuple[_Valley, list[_Valley]]:
    """That of all borders together, and that of each with Bonferroni's correction."""
    borders, border = np.unique(crossings.groups, axis=0, return_inverse=True)
    across = [crossings.places[border == b] for b in range(len(borders))]
    each = []
    for one in map(_valley_in, across):
        lower, higher = (min(p * len(borders), 1) for p in (one.lower, one.higher))
        each.append(_Valley(lower, higher, one.depth))
    # The fuller side comes first, or two opposite slopes would add up to a valley.
    turned = [-places if places.mean() > 0 else places for places in across]
    return _valley_in(np.concatenate([np.empty(0), *turned])), each


def _valley_in(places: Array) -> _Valley:
    """By binomial tests of the rows in a window between the groups against those on its rims."""
    line = np.sort(places)

    def count(middles: Array, reach: float) -> int:
        inside = np.searchsorted(line, middles + reach) - np.searchsorted(line, middles - reach)
        return int(inside.max())

    found = [_Valley()]
    for middle, reach, rim_reach in _WINDOWS:
        beyond = ((side, _RIMS - rim_reach > side * middle + reach - 1e-9) for side in (-1, 1))
        lower, higher = sorted(count(side * _RIMS[is_past], rim_reach) for side, is_past in beyond)
        if lower >= _FEWEST_ON_A_RIM:
            inside = count(np.array([middle]), reach)
            chance = reach / (reach + rim_reach)
            p_lower, p_higher = (float(bdtr(inside, inside + n, chance)) for n in (lower, higher))
            found.append(_Valley(p_lower, p_higher, (inside / reach) / (lower / rim_reach)))
    return min(found)._replace(depth=min(valley.depth for valley in found))
