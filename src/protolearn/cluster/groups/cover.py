"""The fewest prototypes whose nearest one tells a row's group."""

from dataclasses import dataclass

import numpy as np

from ...engine import Array
from ...runtime.privacy import FEWEST_ROWS
from .partitions import k_means, means_of, winners

_MOST_ADDED = 64  # prototypes beyond one for each group; it bounds the time, and the model's size
_PATIENCE = 12  # added prototypes that may fail to pay, since a bent group gains only from several
_PRICE = 0.002  # the share of the rows that a prototype must put right, so that strays get none
_LEAST_PRICE = 1.0  # rows; the same in a small table


@dataclass(frozen=True)
class Cover:
    """Prototypes, and the group of each."""

    centres: Array
    owners: Array

    @classmethod
    def of(cls, points: Array, labels: Array) -> "Cover":
        """Each group starts with its mean. The group that loses most rows to others then gets one
        more prototype, for as long as that pays."""
        centres = list(means_of(points, labels)[:, None])
        price = max(_PRICE * len(points), _LEAST_PRICE)
        is_full = np.zeros(len(centres), bool)
        least = np.inf
        best_step = 0
        for step in range(_MOST_ADDED + 1):
            owners = np.arange(len(centres)).repeat([len(of_group) for of_group in centres])
            cover = cls(np.vstack(centres), owners)
            is_astray = cover.groups_of(points) != labels
            cost = is_astray.sum() + price * len(owners)
            if cost < least:
                best = cover
                least = cost
                best_step = step
            lost = np.bincount(labels[is_astray], minlength=len(centres))
            lost[is_full] = 0
            can_pay = price * (len(owners) + 1) < least
            if not (lost.any() and can_pay) or step - best_step >= _PATIENCE:
                break
            group = lost.argmax()
            is_member = labels == group
            grown = _with_one_more(centres[group], points[is_member], is_astray[is_member])
            if grown is None:
                is_full[group] = True
            else:
                centres[group] = grown
        return best

    def groups_of(self, points: Array) -> Array:
        return self.owners[winners(points, self.centres)]


def _with_one_more(centres: Array, members: Array, is_astray: Array) -> Array | None:
    """A group's centres, after another has started amid its stray `members`. None if some centre
    would stand for too few rows to keep them private."""
    astray = members[is_astray]
    seed = astray[((astray - astray.mean(axis=0)) ** 2).sum(axis=1).argmin()]
    parts = k_means(members, np.vstack([centres, seed]))
    if np.bincount(parts, minlength=len(centres) + 1).min() < FEWEST_ROWS:
        return None
    return means_of(members, parts)
