"""The one rule that chooses among partitions.

    merit = − ln cut + 0.6 ln next + 1.5 · entropy · valleys − √regret

cut
    The share of the links between neighbours that the partition cuts, over the share that chance
    would cut.
next
    The dearest border of the best finer partition. Groups that are hard to cut further are whole.
valleys
    From 0 to 1, how surely a valley parts each group from its neighbours. More groups are worth
    more only as far as they are parted.
regret
    By how much the likeliest candidate is likelier, in nats for a row.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...engine import Array
from .cover import Cover
from .graph import prices_of
from .partitions import entropy
from .valleys import dips_between
from .views import View

# The weights in the formula above, beside that of 1 for the cut.
_WORTH_OF_NEXT = 0.6
_WORTH_OF_VALLEYS = 1.5
# Below these, differences are a matter of single links, which a logarithm would blow up.
_LEAST_NEXT = 0.01
_LEAST_CUT = 1e-4
_LEAST_SHARE = 0.01  # of the candidates' usual cut
_TOUCHING = 0.004  # the price of a border; groups with a cheaper one need no valley to be parted
_BY_CHANCE = 1.0  # standard errors of a dip that any even stretch has
_CERTAIN = 4.0  # and of one that leaves no doubt, so that a deeper one is worth no more


@dataclass(frozen=True)
class Candidate:
    """The `labels` of the sample's rows, and their measures in a `view`."""

    view: View
    labels: Array
    cut: float = 0.0
    dearest: float = 0.0  # the price of a border
    valleys: float = 0.0
    gain: float = 0.0  # in likelihood, over one group

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def cover(self) -> Cover:
        return Cover.of(self.view.points, self.labels)

    @classmethod
    def of(cls, view: View, labels: Array) -> "Candidate":
        links = view.links.between(labels)
        shares = links.sum(axis=1) / links.sum()
        cut = max(1 - links.trace() / links.sum(), 0) / (1 - shares @ shares)
        prices = prices_of(links)
        first, second = np.nonzero(prices > _TOUCHING)
        dips = np.full(len(links), _CERTAIN)
        np.minimum.at(dips, first, dips_between(view.blurred, labels, first, second))
        valleys = (dips.clip(_BY_CHANCE).mean() - _BY_CHANCE) / (_CERTAIN - _BY_CHANCE)
        return cls(
            view, labels, cut=cut, dearest=prices.max(), valleys=valleys, gain=view.gain(labels)
        )


def next_price(count: int, candidates: list[Candidate]) -> float:
    """The dearest border of the best partition into more groups; 0 if there is none. Where one
    more was not tried, a much finer one would flatter these groups, so their own border counts."""
    finer = [other for other in candidates if other.count > count]
    if finer and all(other.count > count + 1 for other in finer):
        finer += [other for other in candidates if other.count == count]
    return min((other.dearest for other in finer), default=0.0)


def merits(candidates: list[Candidate]) -> Array:
    """Of each of the `candidates`, which are judged among each other."""
    counts = [candidate.count for candidate in candidates]
    finer = {count: next_price(count, candidates) for count in set(counts)}
    following = np.array([finer[count] for count in counts])
    cut = np.array([candidate.cut for candidate in candidates])
    gain = np.array([candidate.gain for candidate in candidates])
    parted = np.array([entropy(candidate.labels) * candidate.valleys for candidate in candidates])
    return (
        -np.log(cut + _LEAST_CUT + _LEAST_SHARE * np.median(cut))
        + _WORTH_OF_NEXT * np.log(following + _LEAST_NEXT)
        + _WORTH_OF_VALLEYS * parted
        - np.sqrt(gain.max() - gain)
    )
