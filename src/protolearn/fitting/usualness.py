"""How usual a row is: the share of new rows from the training source that lie farther off.

Each training row is measured as if it were new: its prototype is moved to where it would be without
the row, and the scatter is that of the other half of the rows. This is repeated with some columns
emptied, so that a row with gaps is ranked among rows with as many.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..runtime.privacy import FEWEST_ROWS
from .surroundings import Own, Sites, Standard, Surroundings

# The shares of rows beyond each mark. The last is the limit: well under 1%, as it is an estimate.
_BEYOND = np.array([0.9, 0.5, 0.1, 0.003])
_LOGS = np.log(_BEYOND)
LIMIT = float(_LOGS[-1])

_KEPT = 0.7, 0.4, 0.1  # of the columns, in the trials with gaps; rows in between are interpolated
_TRIED = 128  # rows of each half in each of those trials; a solve for each makes them dear
_LEAST_STEP = 0.05  # between marks, which would coincide where many rows are equal
_LONGEST_MOVE = 3.0  # of a mark, in factors of e of the share beyond it: one batch may be odd
_WILD = 6.0  # times the median excess in the tail, where a wild training row is held
_NOMINAL = np.array([-1.0, 0.0, 1.0, 3.0])  # marks, where no row tells them


class Trial(NamedTuple):
    """Some rows' remoteness, and the share of the evidence that each has cells for."""

    remoteness: Array
    evidence: Array


@dataclass(frozen=True)
class Usualness:
    """A row with the share `evidence`[i] of its cells is more remote than `marks`[i] with the
    chances 0.9, 0.5, 0.1 and 0.003. The `surroundings` rest on so many `rows`."""

    surroundings: Surroundings
    evidence: Array  # ascending
    marks: Array
    rows: int

    @classmethod
    def nominal(cls, surroundings: Surroundings, rows: int = 0) -> "Usualness":
        return cls(surroundings, np.ones(1), _NOMINAL[None], rows)

    @classmethod
    def of(
        cls, sites: Sites, rows: Rows, own: Own, standard: Standard | None, widths: Array
    ) -> "Usualness":
        """From a sample of the training `rows`. Each of the user's columns has so many `widths`."""
        whole = Surroundings.of(sites, rows, own, standard)
        if len(rows) < 2 * FEWEST_ROWS:
            return cls.nominal(whole, len(rows))
        first, second = np.array_split(np.random.default_rng(0).permutation(len(rows)), 2)
        halves = []
        for known, new in (first, second), (second, first):
            half = Surroundings.of(sites, rows.take(known), own.take(known), standard)
            halves.append(_trials(half, sites, rows.take(new).X, own.take(new), widths))
        trials = [Trial(*np.hstack(pair)) for pair in zip(*halves)][::-1]
        marks = np.array([_marks(trial.remoteness) for trial in trials])
        return cls(whole, _rising_evidence(trials), marks, len(rows))

    def after(self, sites: Sites, rows: Rows, own: Own, widths: Array, share: float) -> "Usualness":
        """With the marks moved by a batch, which is this `share` of all rows so far (Robbins and
        Monro, 1951)."""
        trials = list(_trials(self.surroundings, sites, rows.X, own, widths))[::-1]
        marks = np.broadcast_to(self.marks, (len(trials), len(_BEYOND)))
        beyond = np.array(
            [(trial.remoteness[:, None] > at).mean(axis=0) for trial, at in zip(trials, marks)]
        )
        slopes = np.diff(marks) / -np.diff(_LOGS)
        moves = np.minimum(share * (beyond / _BEYOND - 1), _LONGEST_MOVE)
        evidence = self.evidence
        if len(evidence) < len(trials):  # the marks were nominal
            evidence = _rising_evidence(trials)
        moved = marks + moves * np.column_stack([slopes[:, 0], slopes])
        return replace(self, evidence=evidence, marks=_apart(moved))

    def scores(self, sites: Sites, X: Array) -> Array:
        """For one chunk: the log of the share of usual rows that are more remote."""
        remoteness, evidence = self.surroundings.remoteness(sites, X)
        marks = np.array([np.interp(evidence, self.evidence, mark) for mark in self.marks.T])
        upper = (remoteness > marks).sum(axis=0).clip(1, len(marks) - 1)
        low, high = np.take_along_axis(marks, np.array([upper - 1, upper]), 0)
        along = (remoteness - low) / (high - low)
        scores = _LOGS[upper - 1] + along * (_LOGS[upper] - _LOGS[upper - 1])
        scores = np.where(along < 0, _LOGS[0] * np.exp(np.minimum(along, 0)), scores)
        return np.where(evidence > 1e-6, scores, _LOGS[1])  # a blank row is a middling one


def _rising_evidence(trials: list[Trial]) -> Array:
    return np.maximum.accumulate([trial.evidence.mean() for trial in trials])


def _trials(
    surroundings: Surroundings, sites: Sites, X: Array, own: Own, widths: Array
) -> Iterator[Trial]:
    """The rows as they are, and then some of them with ever fewer columns."""
    yield Trial(*surroundings.remoteness(sites, X, own))
    if surroundings.scatter is None:
        return
    rng = np.random.default_rng(0)
    counts = np.ceil(np.array(_KEPT) * len(widths) - 0.5).clip(1)
    for count in np.unique(counts[counts < len(widths)])[::-1]:
        tried = rng.permutation(X.shape[0])[:_TRIED]
        is_kept = rng.random((len(tried), len(widths))).argsort(axis=1) < count
        emptied = np.where(is_kept.repeat(widths, axis=1), X[tried], np.nan)
        yield Trial(*surroundings.remoteness(sites, emptied, own.take(tried)))


def _marks(remoteness: Array) -> Array:
    """Quantiles. Few rows lie beyond the limit, so it comes from an exponential tail, which is
    widened by the standard error of its scale."""
    ordered = np.sort(remoteness)
    count = max(round(_BEYOND[-2] * len(ordered)), FEWEST_ROWS)
    start = ordered[-count - 1]
    excess = ordered[-count:] - start
    if median := np.median(excess):
        excess = np.minimum(excess, _WILD * median)
    scale = excess.mean() * (1 + count**-0.5)
    limit = start + scale * np.log(count / len(ordered) / _BEYOND[-1])
    return _apart(np.r_[np.quantile(ordered, 1 - _BEYOND[:-1]), limit])


def _apart(marks: Array) -> Array:
    """The `marks`, raised where that is needed for them to ascend."""
    steps = _LEAST_STEP * np.arange(len(_BEYOND))
    return np.maximum.accumulate(marks - steps, axis=-1) + steps
