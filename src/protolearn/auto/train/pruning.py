"""Which of the trained prototypes stay: each must stand for rows of its own."""

from dataclasses import replace

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.thinning import thinning
from ...runtime.privacy import FEWEST_ROWS
from ..model.predictor import Predictor, ValuePredictor, softmax
from ..model.terms import Design

_MEASURED = 5000  # rows; a prototype that serves under five of so many is idle enough to go
_ROWS_FOR_LIKENESS = 500  # enough to see whether two prototypes are the same
_SCALINGS = 5  # rounds of proportional fitting, each of which mends most of what is left
_TINY = 1e-9  # a class may have no probability at all
_COMPARED = 1000  # rows; the same for both models, so few tell their difference
_ALIKE = 0.1  # prototypes whose log shares differ by a constant, within this, are merged


def well_served(predictor: Predictor, design: Design, y: Array, fewest: int = FEWEST_ROWS) -> Array:
    """The prototypes that are left if, one by one, that with the fewest rows is dropped until each
    has enough. A class keeps one in any case."""
    nearness = predictor.near_within(design, y)
    labels = predictor.labels
    nearest = nearness.argmax(axis=1)
    is_kept = np.ones(len(labels), bool)
    while True:
        counts = np.bincount(nearest, minlength=len(labels))
        can_go = is_kept & (np.bincount(labels, is_kept)[labels] > 1) & (counts < fewest)
        if not can_go.any():
            return np.flatnonzero(is_kept)
        least = np.flatnonzero(can_go)[counts[can_go].argmin()]
        is_kept[least] = False
        nearness[:, least] = -np.inf
        nearest[nearest == least] = nearness[nearest == least].argmax(axis=1)


def without_idle(predictor: Predictor, design: Design, y: Array) -> Predictor:
    """With the `well_served` prototypes alone. Those of a class make up for the others, so that
    its mean probability stays what it was."""
    fewer = predictor.keeping(well_served(predictor, design, y))
    if isinstance(predictor, ValuePredictor) or len(fewer.labels) == len(predictor.labels):
        return fewer
    sample = design.take(thinning(len(y), _COMPARED))
    before, after = (softmax(model.outputs(sample).T, axis=0) for model in (predictor, fewer))
    wanted = before.sum(axis=1)
    factors = np.ones(len(before))
    for _ in range(_SCALINGS):
        factors = (wanted + _TINY) / (after @ (1 / (factors @ after)) + _TINY)
    constant = fewer.nearness.constant + np.log(factors)[fewer.labels] / fewer.gain
    return replace(fewer, nearness=replace(fewer.nearness, constant=constant))


def _merged(predictor: Predictor, design: Design) -> Predictor:
    """With one prototype for several that are the same."""
    nearness = predictor.near(design.take(slice(_ROWS_FOR_LIKENESS)))
    labels = predictor.labels
    level = nearness.mean(axis=0)
    nearness -= level
    mixing = np.zeros((len(labels), len(labels)))
    kept: list[int] = []
    for k in range(len(labels)):
        same_class = [other for other in kept if labels[other] == labels[k]]
        apart = np.abs(nearness[:, same_class] - nearness[:, [k]]).max(axis=0)
        if same_class and apart.min() < _ALIKE:
            mixing[k, same_class[apart.argmin()]] = 1
        else:
            mixing[k, k] = 1
            kept.append(k)
    if len(kept) == len(labels):
        return predictor
    shares = softmax(np.where(mixing[:, kept] > 0, level[:, None], -np.inf), axis=0)
    joined = predictor.nearness.mixed(shares)
    entropy = -(shares * np.log(shares.clip(1e-300))).sum(axis=0)
    merged = predictor.keeping(np.array(kept)).with_effects(predictor.effects.mixed(shares))
    return replace(merged, nearness=replace(joined, constant=joined.constant + entropy))


def pruned(predictor: Predictor, rows: Rows) -> Predictor:
    """Without prototypes that repeat another, or that have too few rows."""
    if predictor.has_one_of_each_class:
        return predictor
    sample = rows.sample(_MEASURED)
    design = predictor.scales.design(sample.chunk().X)
    predictor = _merged(predictor, design)
    return without_idle(predictor, design, sample.y)
