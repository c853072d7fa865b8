"""The scores of a classifier."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from ..engine import Array
from .scores import Performance, Score, Scores, half_width, share_among

_LEAST_PROBABILITY = 1e-15  # as in scikit-learn's log loss, so that one row cannot make it infinite


def ranking(y: Array, probabilities: Array, weight: Array) -> Performance:
    """The mean over the classes of the area under each one's ROC curve against the rest, with each
    row's influence (DeLong and others, 1988). There must be two classes among the rows."""
    present = np.unique(y)
    if probabilities.shape[1] == 2:  # the two curves mirror each other
        present = present[1:]
    areas = []
    influence = np.zeros(len(y))
    for c in present:
        is_own = y == c
        own, others = probabilities[is_own, c], probabilities[~is_own, c]
        own_shares = weight[is_own] / weight[is_own].sum()
        other_shares = weight[~is_own] / weight[~is_own].sum()
        beats = _placements(own, others, other_shares)
        is_beaten = 1 - _placements(others, own, own_shares)
        area = min(own_shares @ beats, 1.0)
        influence[is_own] += own_shares * (beats - area)
        influence[~is_own] += other_shares * (is_beaten - area)
        areas.append(area)
    return Performance("AUC", round(float(np.mean(areas)), 12), influence / len(areas))


def _auc(y: Array, probabilities: Array, groups: Array, weight: Array) -> Score | None:
    """The interval allows for rows of one subject (Obuchowski, 1997), and is even in log odds."""
    if len(present := np.unique(y)) < 2:
        return None
    _, area, influence = ranking(y, probabilities, weight)
    if not 0 < area < 1:  # no pair is out of order, which says as much as the rarest class's rows
        rarest = np.ones(np.bincount(y)[present].min())
        sure = Score.of_share(area * rarest, rarest, np.arange(len(rarest)))
        return Score(area, sure.low, sure.high, "index")
    half = half_width(influence, groups) / (area * (1 - area))
    low, high = expit(logit(area) + np.array([-half, half])).tolist()
    return Score(area, low, high, "index")


def _placements(values: Array, others: Array, shares: Array) -> Array:
    """The summed `shares` of the `others` below each of `values`; ties count half."""
    order = np.argsort(others)
    ordered = others[order]
    reached = np.r_[0, shares[order].cumsum()]
    below = np.searchsorted(ordered, values, "left")
    through = np.searchsorted(ordered, values, "right")
    return (reached[below] + reached[through]) / 2


def _in_top_tenth(is_positive: Array, probability: Array, weight: Array) -> float:
    """The share of the positive rows among the tenth with the highest probability. Tied rows at
    its border count in proportion."""
    _, rank = np.unique(-probability, return_inverse=True)
    rows = np.r_[0, np.bincount(rank, weight).cumsum()]
    found = np.r_[0, np.bincount(rank, weight * is_positive).cumsum()]
    return float(np.interp(rows[-1] / 10, rows, found) / found[-1])


def _weighted_kappa(y: Array, predicted: Array, groups: Array, weight: Array) -> Score:
    """Cohen's (1968), with quadratic weights."""

    def to_any(values: Array, others: Array) -> Array:
        """Each value's mean squared distance from the `others`."""
        mean = np.average(others, weights=weight)
        return (values - mean) ** 2 + np.average((others - mean) ** 2, weights=weight)

    y = y.astype(float)
    predicted = predicted.astype(float)
    to_any_guess = to_any(y, predicted)
    by_chance = to_any_guess + to_any(predicted, y) - np.average(to_any_guess, weights=weight)
    return Score.of_skill(weight * (y - predicted) ** 2, weight * by_chance, groups)


def _log_loss(y: Array, probabilities: Array, groups: Array, weight: Array) -> Score:
    of_true_class = probabilities[np.arange(len(y)), y].clip(_LEAST_PROBABILITY, 1)
    return Score.of_loss(-np.log(of_true_class), groups, weight=weight)


def _brier(y: Array, probabilities: Array, groups: Array, weight: Array) -> Score:
    of_true_class = probabilities[np.arange(len(y)), y]
    squares = ((probabilities**2).sum(axis=1) - 2 * of_true_class + 1).clip(0)
    if probabilities.shape[1] == 2:  # by custom, only one of the two counts
        squares = squares / 2
    return Score.of_loss(squares, groups, weight=weight)


@dataclass(frozen=True)
class ClassScores(Scores):
    """Those from `sensitivity` to the predictive values are for two classes. A score is None where
    no row bears on it."""

    main_field: ClassVar = "accuracy"
    performance_fields: ClassVar = {"accuracy": "accuracy", "AUC": "auc"}

    accuracy: Score
    balanced_accuracy: Score  # the mean over the classes of the share that is right
    majority_rate: float  # the accuracy of always naming the commonest class
    auc: Score | None = None
    log_loss: Score | None = None
    brier: Score | None = None
    weighted_kappa: Score | None = None
    sensitivity: Score | None = None
    specificity: Score | None = None
    positive_predictive_value: Score | None = None
    negative_predictive_value: Score | None = None
    last_class_rate: float | None = None  # the accuracy of naming the last known class
    top_tenth: float | None = None  # the share of the positive rows that rank there

    @classmethod
    def of(
        cls,
        y: Array,
        predicted: Array,
        probabilities: Array | None,
        groups: Array,
        positive: int | None = None,
        is_ordered: bool = False,
        weight: Array | None = None,
    ) -> "ClassScores":
        """`y` and `predicted` are class indices."""
        weight = np.ones(len(y)) if weight is None else weight
        counts = np.bincount(y, weight)
        right = predicted == y
        scores = cls(
            accuracy=Score.of_share(right, weight, groups),
            balanced_accuracy=Score.of_share(right, weight / counts[y], groups),
            majority_rate=float(counts.max() / counts.sum()),
            weighted_kappa=_weighted_kappa(y, predicted, groups, weight) if is_ordered else None,
        )
        if probabilities is not None:
            scores = replace(
                scores,
                auc=_auc(y, probabilities, groups, weight),
                log_loss=_log_loss(y, probabilities, groups, weight),
                brier=_brier(y, probabilities, groups, weight),
            )
        if positive is None:
            return scores

        def right_among(rows: Array) -> Score | None:
            return share_among(right, np.where(rows, weight, 0), groups)

        scores = replace(
            scores,
            sensitivity=right_among(y == positive),
            specificity=right_among(y != positive),
            positive_predictive_value=right_among(predicted == positive),
            negative_predictive_value=right_among(predicted != positive),
        )
        if probabilities is None or scores.sensitivity is None:
            return scores
        top_tenth = _in_top_tenth(y == positive, probabilities[:, positive], weight)
        return replace(scores, top_tenth=top_tenth)
