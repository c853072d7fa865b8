"""The scores of a classifier."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from ..engine import Array
from .scores import Performance, Score, Scores, half_width, share_among

_LEAST_PROBABILITY = 1e-15  # as in scikit-learn's log loss, so that one row cannot make it infinite


def ranking(y: Array, probabilities: Array, weight: Array) -> Performance:
    """The mean over the classes of the area under each one's ROC curve against the rest, with each
    row's influence (DeLong and others, 1988). There must be two classes among the rows."""
    areas, influence, present = [], np.zeros(len(y)), np.unique(y)
    for c in present[1:] if probabilities.shape[1] == 2 else present:
        inside, outside = probabilities[y == c, c], probabilities[y != c, c]
        ours, theirs = (part / part.sum() for part in (weight[y == c], weight[y != c]))
        beats = _placements(inside, outside, theirs)
        is_beaten = 1 - _placements(outside, inside, ours)
        areas.append(min(ours @ beats, 1.0))
        influence[y == c] += ours * (beats - areas[-1])
        influence[y != c] += theirs * (is_beaten - areas[-1])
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
    ordered, reached = others[order], np.r_[0, shares[order].cumsum()]
    below, through = (np.searchsorted(ordered, values), np.searchsorted(ordered, values, "right"))
    return (reached[below] + reached[through]) / 2


def _in_top_tenth(is_positive: Array, probability: Array, weight: Array) -> float:
    """The share of the positive rows among the tenth with the highest probability. Tied rows at
    its border count in proportion."""
    index = np.unique(-probability, return_inverse=True)[1]
    rows, found = (np.r_[0, np.bincount(index, w).cumsum()] for w in (weight, weight * is_positive))
    return float(np.interp(rows[-1] / 10, rows, found) / found[-1])


def _weighted_kappa(y: Array, predicted: Array, groups: Array, weight: Array) -> Score:
    """Cohen's (1968), with quadratic weights."""

    def to_any(values: Array, others: Array) -> Array:
        mean = np.average(others, weights=weight)
        return (values - mean) ** 2 + np.average((others - mean) ** 2, weights=weight)

    y, predicted = y.astype(float), predicted.astype(float)
    to_any_guess = to_any(y, predicted)
    by_chance = to_any_guess + to_any(predicted, y) - np.average(to_any_guess, weights=weight)
    return Score.of_skill(weight * (y - predicted) ** 2, weight * by_chance, groups)


@dataclass(frozen=True)
class ClassScores(Scores):
    """The last four are for two classes, and None where no row bears on them."""

    main_field: ClassVar = "accuracy"
    performance_fields: ClassVar = {"accuracy": "accuracy", "AUC": "auc"}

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
        counts, right = np.bincount(y, weight), predicted == y
        plain, balanced = (Score.of_share(right, w, groups) for w in (weight, weight / counts[y]))
        auc = log_loss = brier = None
        if probabilities is not None:
            of_true_class = probabilities[np.arange(len(y)), y]
            squares = ((probabilities**2).sum(axis=1) - 2 * of_true_class + 1).clip(0)
            auc = _auc(y, probabilities, groups, weight)
            log_loss = Score.of_loss(
                -np.log(of_true_class.clip(_LEAST_PROBABILITY, 1)), groups, weight=weight
            )
            brier = Score.of_loss(
                squares / (2 if probabilities.shape[1] == 2 else 1), groups, weight=weight
            )
        kappa = _weighted_kappa(y, predicted, groups, weight) if is_ordered else None
        subsets = y == positive, y != positive, predicted == positive, predicted != positive
        found, cleared, if_named, if_not = (
            None if positive is None else share_among(right, rows * weight, groups)
            for rows in subsets
        )
        top_tenth = None
        if probabilities is not None and positive is not None and found:
            top_tenth = _in_top_tenth(y == positive, probabilities[:, positive], weight)
        return cls(
            plain,
            balanced,
            float(counts.max() / counts.sum()),
            auc,
            log_loss,
            brier,
            kappa,
            found,
            cleared,
            if_named,
            if_not,
            top_tenth=top_tenth,
        )
