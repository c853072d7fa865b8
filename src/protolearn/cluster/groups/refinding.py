"""Groups that are found again without a part of the rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ...engine import Array
from .crossings import Crossings
from .graph import Links
from .partitions import majority_in
from .rule import Candidate
from .sample import Sample

_FOLDS = 3  # few, since each repeats the search
_FOLDS_IF_FEW = 5  # a small table cannot spare a third of its rows
_FEW = 400  # rows, below which a table is that small

Across: TypeAlias = Callable[[Links, Array, Array, Array], Crossings]


@dataclass(frozen=True)
class Fold:
    sample: Sample
    is_seen: Array

    @property
    def seen(self) -> Sample:
        return self.sample.take(np.flatnonzero(self.is_seen))


def folds_of(sample: Sample) -> list[Fold]:
    """A heap of zeros may be a useful segment, but it is no evidence of a group."""
    sample = replace(sample, is_censored=True)
    count = _FOLDS_IF_FEW if len(sample) < _FEW else _FOLDS
    return [Fold(sample, np.arange(len(sample)) % count != fold) for fold in range(count)]


@dataclass(frozen=True)
class Refit:
    """The groups that were `found` in a `fold`, and the points of the rows that it `held` out."""

    fold: Fold
    found: Candidate
    held: Array

    @classmethod
    def of(cls, fold: Fold, found: Candidate) -> "Refit":
        points = found.view.placed(fold.sample)
        points += found.view.blurred.mean(axis=0) - points[fold.is_seen].mean(axis=0)
        return cls(fold, found, points[~fold.is_seen])


def held_out(refits: list[Refit], labels: Array, across: Across) -> Crossings:
    """Where all rows lie between groups that were found without them. Each of those groups goes by
    the commonest of its rows' `labels`."""
    of_folds = []
    for refit in refits:
        found = refit.found
        names = majority_in(found.labels, labels[refit.fold.is_seen])
        of_folds.append(across(found.view.links, found.labels, names, refit.held))
    return Crossings(*map(np.concatenate, zip(*of_folds)))
