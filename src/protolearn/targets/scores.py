"""Scores with 95% intervals, in which only rows of different groups count as independent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from ..engine import Array
from ..runtime.wording import short

_Z = 1.96  # the normal quantile of a 95% interval
_WIDE = 0.1  # an interval of this width leaves a share's tenths of a percent without meaning
_NO_VARIANCE = 1e-20  # below this, a variance is only rounding


def half_width(influence: Array, groups: Array) -> float:
    """Of the interval of a statistic to which each row adds its `influence`, about 0."""
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], influence)
    count = max(len(sums), 2)
    return float(stdtrit(count - 1, 0.975) * np.linalg.norm(sums) * (count / (count - 1)) ** 0.5)


@dataclass(frozen=True)
class Score:
    """A value, and its 95% interval."""

    value: float
    low: float
    high: float
    style: str = "share"  # or "index", for three decimals; or "amount"

    @classmethod
    def of_share(cls, right: Array, weight: Array, groups: Array) -> "Score":
        """Wilson's interval, for as many independent rows as the weights and groups amount to."""
        p = min(float(weight @ right / weight.sum()), 1.0)
        weight = weight / weight.sum()
        variance = (np.bincount(groups, weight * (right - p)) ** 2).sum()
        if variance > _NO_VARIANCE:
            n = p * (1 - p) / variance
        else:  # nothing shows how alike the rows of a group are, so each group counts as one
            n = 1 / (np.bincount(groups, weight) ** 2).sum()
        n = min(n, 1 / (weight**2).sum())
        half = _Z * np.sqrt(p * (1 - p) / n + (_Z / n) ** 2 / 4)
        low, high = (p + _Z**2 / (2 * n) + np.array([-half, half])) / (1 + _Z**2 / n)
        return cls(p, max(float(low), 0), min(float(high), 1))

    @classmethod
    def of_loss(
        cls, losses: Array, groups: Array, style: str = "index", weight: Array | None = None
    ) -> "Score":
        """A mean of values that are never negative; its interval is even on a log scale. A single
        group tells nothing of the spread, and so gives none."""
        weight = np.ones(len(losses)) if weight is None else weight
        mean = float(weight @ losses / weight.sum())
        if groups.min() == groups.max():
            return cls(mean, np.nan, np.nan, style)
        influence = weight * (losses - mean) / (weight @ losses or 1)
        factor = float(np.exp(half_width(influence, groups)))
        return cls(mean, mean / factor, mean * factor, style)

    @classmethod
    def of_skill(cls, losses: Array, by_chance: Array, groups: Array) -> "Score":
        """1 − the ratio of two mean losses, as R² is."""
        if by_chance.any():
            ratio = float(losses.sum() / by_chance.sum())
        else:  # guessing is perfect, and a model can at best be so too
            ratio = 1.0 if losses.any() else 0.0
        influence = losses / (losses.sum() or 1) - by_chance / (by_chance.sum() or 1)
        factor = float(np.exp(half_width(influence, groups)))
        return cls(1 - ratio, 1 - ratio * factor, 1 - ratio / factor, "index")

    def widened(self, factor: float) -> "Score":
        """A share stays one, and so does an index that ended at or below 1."""
        low, high = (self.value + factor * (end - self.value) for end in (self.low, self.high))
        if self.style == "share":
            low = max(low, 0)
        if self.style != "amount" and self.high <= 1:
            high = min(high, 1)
        return replace(self, low=low, high=high)

    def _text(self, value: float) -> str:
        """With no more digits than the interval's width supports."""
        width = self.high - self.low
        if self.style == "share":
            return f"{value:.1%}" if width < _WIDE else f"{value:.0%}"
        if self.style == "index":
            return f"{value:.3f}" if width < _WIDE / 2 else f"{value:.2f}"
        if 0 < width < np.inf:  # to the second digit of the width
            value = round(value, 1 - int(np.floor(np.log10(width))))
        return short(value)

    def summary(self) -> dict[str, float]:
        return {"value": self.value, "low": self.low, "high": self.high}

    @property
    def alone(self) -> str:
        return self._text(self.value)

    @property
    def interval(self) -> str:
        if not self.has_interval:
            return "too few rows"
        return f"{self._text(self.low)} to {self._text(self.high)}"

    @property
    def has_interval(self) -> bool:
        return not np.isnan(self.low)

    def __str__(self) -> str:
        if not self.has_interval:
            return f"{self.alone} (from too few values for an interval)"
        return f"{self.alone} (95% interval {self.interval})"


def share_among(right: Array, among: Array, groups: Array) -> Score | None:
    """`among` is a mask of the rows, or their weights."""
    return Score.of_share(right, among.astype(float), groups) if among.any() else None


class Performance(NamedTuple):
    """The one score, higher being better, by which two models of a target are compared."""

    name: str
    value: float
    influence: Array  # what each row adds to the value's error

    @classmethod
    def of_skill(cls, name: str, losses: Array, by_chance: Array) -> "Performance":
        total = by_chance.sum() or 1
        ratio = losses.sum() / total
        return cls(name, float(1 - ratio), (ratio * by_chance - losses) / total)

    @classmethod
    def averaged(cls, performances: Sequence["Performance"]) -> "Performance":
        """Over repeated validations of the same rows, which are no new evidence."""
        _, values, influences = zip(*performances)
        return cls(performances[0].name, float(np.mean(values)), np.mean(influences, axis=0))

    def score(self, groups: Array) -> Score:
        half = half_width(self.influence, groups)
        return Score(self.value, self.value - half, self.value + half, "index")

    def less(self, other: "Performance") -> "Performance":
        """The paired difference, on the same rows."""
        return Performance(self.name, self.value - other.value, self.influence - other.influence)


@dataclass(frozen=True)
class Scores:
    """All scores of one kind of target."""

    main_field: ClassVar[str]
    performance_fields: ClassVar[dict[str, str]]  # the field that a `Performance` of this name is

    @property
    def main(self) -> Score:
        return getattr(self, self.main_field)

    @property
    def named(self) -> dict[str, Score]:
        """Those that have an interval, by their fields."""
        return {name: score for name, score in vars(self).items() if isinstance(score, Score)}

    def widened(self, factor: float) -> Self:
        return replace(self, **{name: score.widened(factor) for name, score in self.named.items()})

    def summary(self) -> dict[str, object]:
        """Plain numbers for JSON; each score with its `_interval`."""
        summary: dict[str, object] = {}
        for name, score in vars(self).items():
            if isinstance(score, Score):
                summary[name] = score.value
                summary[f"{name}_interval"] = [score.low, score.high]
            else:
                summary[name] = score
        return summary


def _mean_score(scores: Sequence[Score], shares: Array, are_independent: bool) -> Score:
    """Independent errors add in squares; others add as they are."""
    value = float(shares @ [score.value for score in scores])
    sides = [(score.value - score.low, score.high - score.value) for score in scores]
    power = 2 if are_independent else 1
    below, above = np.linalg.norm(shares[:, None] * sides, power, axis=0).tolist()
    return Score(value, value - below, value + above, scores[0].style)


def pooled(parts: Sequence[Scores], sizes: Sequence[int] | None = None) -> Scores:
    """The mean of repeated scores of the same rows. Or, with their `sizes`, that of the scores of
    separate rows, whose errors are then independent."""
    if len(parts) == 1:
        return parts[0]
    weights = np.ones(len(parts)) if sizes is None else np.array(sizes, float)
    means: dict[str, Score | float] = {}
    for name in vars(parts[0]):
        having = [j for j, part in enumerate(parts) if getattr(part, name) is not None]
        if not having:
            continue
        scores = [getattr(parts[j], name) for j in having]
        shares = weights[having] / weights[having].sum()
        if isinstance(scores[0], Score):
            means[name] = _mean_score(scores, shares, are_independent=sizes is not None)
        else:
            means[name] = float(shares @ scores)
    return replace(parts[0], **means)
