"""Accuracy, with its uncertainty."""

from dataclasses import dataclass

import numpy as np

from ..engine import Array

_Z = 1.96


@dataclass(frozen=True)
class Score:
    """A share, and its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, right: Array, weight: Array, groups: Array) -> "Score":
        """Wilson's interval, for as many independent rows as the weights and groups amount to."""
        weight = weight / weight.sum()
        p = float(np.clip(weight @ right, 0, 1))
        variance = (np.bincount(groups, weight * (right - p)) ** 2).sum()
        n = (
            p * (1 - p) / variance
            if variance > 1e-20
            else 1 / (np.bincount(groups, weight) ** 2).sum()
        )
        n = min(n, 1 / (weight**2).sum())
        half = _Z * np.sqrt(p * (1 - p) / n + (_Z / n) ** 2 / 4)
        low, high = (p + _Z**2 / (2 * n) + np.array([-half, half])) / (1 + _Z**2 / n)
        return cls(p, max(float(low), 0), min(float(high), 1))

    def __str__(self) -> str:
        return f"{self.value:.1%} (95% interval {self.low:.1%} to {self.high:.1%})"


@dataclass(frozen=True)
class Scores:
    accuracy: Score
    balanced: Score  # the mean over the classes of the share that is right
    majority: float  # the accuracy of always naming the commonest class

    @classmethod
    def of(cls, y: Array, predicted: Array, groups: Array | None = None) -> "Scores":
        _, index, counts = np.unique(y, return_inverse=True, return_counts=True)
        right, groups = predicted == y, np.arange(len(y)) if groups is None else groups
        plain, balanced = (Score.of(right, w, groups) for w in (np.ones(len(y)), 1 / counts[index]))
        return cls(plain, balanced, float(counts.max() / len(y)))
