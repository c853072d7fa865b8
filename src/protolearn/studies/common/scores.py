"""Scores with 95% intervals, in which only rows of different groups count as independent."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.special import expit, logit, stdtrit

from ...engine import Array
from ...runtime.wording import short

_Z = 1.96
_LEAST_PROBABILITY = 1e-15  # as in scikit-learn's log loss, so that one row cannot make it infinite


def _half_width(influence: Array, groups: Array) -> float:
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
        p, weight = min(float(weight @ right / weight.sum()), 1.0), weight / weight.sum()
        variance = (np.bincount(groups, weight * (right - p)) ** 2).sum()
        whole_groups = 1 / (np.bincount(groups, weight) ** 2).sum()
        n = min(p * (1 - p) / variance if variance > 1e-20 else whole_groups, 1 / (weight**2).sum())
        half = _Z * np.sqrt(p * (1 - p) / n + (_Z / n) ** 2 / 4)
        low, high = (p + _Z**2 / (2 * n) + np.array([-half, half])) / (1 + _Z**2 / n)
        return cls(p, max(float(low), 0), min(float(high), 1))

    @classmethod
    def of_loss(cls, losses: Array, groups: Array, style: str = "index") -> "Score":
        """A mean of values that are never negative; its interval is even on a log scale."""
        mean = float(losses.mean())
        factor = float(np.exp(_half_width((losses - mean) / (losses.sum() or 1), groups)))
        return cls(mean, mean / factor, mean * factor, style)

    @classmethod
    def of_skill(cls, losses: Array, by_chance: Array, groups: Array) -> "Score":
        """1 − the ratio of two mean losses, as R² is."""
        ratio = float(losses.sum() / by_chance.sum()) if by_chance.any() else float(losses.any())
        influence = losses / (losses.sum() or 1) - by_chance / (by_chance.sum() or 1)
        factor = float(np.exp(_half_width(influence, groups)))
        return cls(1 - ratio, 1 - ratio * factor, 1 - ratio / factor, "index")

    def _text(self, value: float) -> str:
        return {"share": f"{value:.1%}", "index": f"{value:.3f}"}.get(self.style) or short(value)

    @property
    def alone(self) -> str:
        return self._text(self.value)

    @property
    def interval(self) -> str:
        return f"{self._text(self.low)} to {self._text(self.high)}"

    def __str__(self) -> str:
        return f"{self.alone} (95% interval {self.interval})"


def share_among(right: Array, among: Array, groups: Array) -> Score | None:
    return Score.of_share(right, among.astype(float), groups) if among.any() else None


def _auc(y: Array, probabilities: Array, groups: Array) -> Score | None:
    """The mean over the classes of the area under each one's ROC curve against the rest, with the
    interval of DeLong and others (1988), on the scale of log odds."""
    present = np.unique(y)
    if len(present) < 2:
        return None
    areas, influence = [], np.zeros(len(y))
    for c in present[1:] if probabilities.shape[1] == 2 else present:
        own, rest = probabilities[y == c, c], probabilities[y != c, c]
        beats, is_beaten = _placements(own, rest), 1 - _placements(rest, own)
        areas.append(beats.mean())
        influence[y == c] += (beats - areas[-1]) / len(own)
        influence[y != c] += (is_beaten - areas[-1]) / len(rest)
    area = float(np.mean(areas))
    if not 0 < area < 1:  # no pair is out of order, which says as much as the rarest class's rows
        rarest = np.ones(np.bincount(y)[present].min())
        sure = Score.of_share(area * rarest, rarest, np.arange(len(rarest)))
        return Score(area, sure.low, sure.high, "index")
    half = _half_width(influence / len(areas), groups) / (area * (1 - area))
    low, high = expit(logit(area) + np.array([-half, half])).tolist()
    return Score(area, low, high, "index")


def _placements(values: Array, others: Array) -> Array:
    """The share of `others` below each of `values`; ties count half."""
    ordered = np.sort(others)
    below = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right")
    return below / (2 * len(others))


def _weighted_kappa(y: Array, predicted: Array, groups: Array) -> Score:
    """Cohen's (1968), with quadratic weights."""
    y, predicted = y.astype(float), predicted.astype(float)
    to_any_guess = (y - predicted.mean()) ** 2 + predicted.var()
    to_any_truth = (predicted - y.mean()) ** 2 + y.var()
    by_chance = to_any_guess + to_any_truth - to_any_guess.mean()
    return Score.of_skill((y - predicted) ** 2, by_chance, groups)


class _Summary:
    def summary(self) -> dict[str, object]:
        """Plain numbers for JSON; each score with its `_interval`."""
        found: dict[str, object] = {}
        for field in fields(self):  # type: ignore[arg-type]
            name, score = field.name, getattr(self, field.name)
            found[name] = score.value if isinstance(score, Score) else score
            if isinstance(score, Score):
                found[f"{name}_interval"] = [score.low, score.high]
        return found


@dataclass(frozen=True)
class ClassScores(_Summary):
    """The last four are for two classes, and None where no row bears on them."""

    accuracy: Score
    balanced_accuracy: Score  # the mean over the classes of the share that is right
    majority_rate: float  # the accuracy of always naming the commonest class
    auc: Score | None
    log_loss: Score | None
    brier: Score | None
    weighted_kappa: Score | None
    sensitivity: Score | None = None
    specificity: Score | None = None
    positive_predictive_value: Score | None = None
    negative_predictive_value: Score | None = None

    @classmethod
    def of(
        cls,
        y: Array,
        predicted: Array,
        probabilities: Array | None,
        groups: Array,
        positive: int | None = None,
        is_ordered: bool = False,
    ) -> "ClassScores":
        """`y` and `predicted` are class indices."""
        counts, right = np.bincount(y), predicted == y
        plain, balanced = (
            Score.of_share(right, w, groups) for w in (np.ones(len(y)), 1 / counts[y])
        )
        auc = log_loss = brier = None
        if probabilities is not None:
            own = probabilities[np.arange(len(y)), y]
            squares = ((probabilities**2).sum(axis=1) - 2 * own + 1).clip(0)
            auc = _auc(y, probabilities, groups)
            log_loss = Score.of_loss(-np.log(own.clip(_LEAST_PROBABILITY, 1)), groups)
            brier = Score.of_loss(squares / (2 if probabilities.shape[1] == 2 else 1), groups)
        kappa = _weighted_kappa(y, predicted, groups) if is_ordered else None
        subsets = y == positive, y != positive, predicted == positive, predicted != positive
        binary = [] if positive is None else [share_among(right, own, groups) for own in subsets]
        return cls(
            plain, balanced, float(counts.max() / len(y)), auc, log_loss, brier, kappa, *binary
        )

    @property
    def main(self) -> Score:
        return self.accuracy


@dataclass(frozen=True)
class NumberScores(_Summary):
    rmse: Score
    mae: Score
    r2: Score
    rmse_of_the_mean: float  # of always guessing the mean
    mae_of_the_mean: float

    @classmethod
    def of(cls, y: Array, predicted: Array, groups: Array) -> "NumberScores":
        errors, deviations = np.abs(predicted - y), np.abs(y - y.mean())
        squared = Score.of_loss(errors**2, groups)
        return cls(
            Score(squared.value**0.5, squared.low**0.5, squared.high**0.5, "amount"),
            Score.of_loss(errors, groups, "amount"),
            Score.of_skill(errors**2, deviations**2, groups),
            float(y.std()),
            float(deviations.mean()),
        )

    @property
    def main(self) -> Score:
        return self.rmse


Scores = ClassScores | NumberScores
