"""Corrections around small groups of rows, for tables whose effects are sharp and local.

Each landmark is the mean of at least five similar rows, and no row is in two groups.

It adds v exp(−Σ_j g_j |x_j − p_j|), where a number is measured by its place among its column's
knots. Each landmark learns its value v and its own sharpness g_j in each column, which start from
the columns' influence. So it can be a narrow ridge along one column and flat along the others.
"""

from dataclasses import replace

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Chunk, Rows
from ...engine.loops.landmarks import BATCH, PADDING, RadialBasis, descend_landmarks, room_for
from ...engine.vectors.tiles import aligned
from ...runtime.privacy import FEWEST_ROWS
from ...targets.objective import Objective
from ..inputs.binning import SEGMENTS
from ..model.landmarks import Landmarks
from ..model.terms import Design
from .schedule import draws, rates_of

_LEAST_INFLUENCE = 1e-3  # columns with a smaller share would only cost time
_SHARPNESS = 4.0  # at the start, the distance of two rows one deviation apart in every column
_OTHER_LEVEL = 2.0  # deviations, between any two levels of a factor
_FOCUS = 4.0  # a row with the mean loss is 1 + this times as likely a landmark as one with none

_SEEDS_AT_ONCE = 128

_NOWHERE = 1e3  # where the landmarks lie that only fill a vector

# The descent and the priors' precisions. They come from a coordinate search over eight public
# tables, in which a third or three times any of them changed the mean loss by about a percent.
_STEPS, _USUAL_ROWS, _RATE, _PACE_OF_VALUES = 1500, 2000, 0.02, 3.0
_ON_SHARPNESS, _ON_LOG_ODDS, _ON_NUMBERS = 0.03, 0.002, 0.3


def _unplaced(design: Design, influence: Array) -> Landmarks:
    """The distance alone, with no landmark yet."""
    used = np.flatnonzero(influence >= min(_LEAST_INFLUENCE * influence.sum(), influence.max()))
    weights = np.sqrt(influence[used])
    weights *= _SHARPNESS / weights.sum()
    is_scale, places = used < design.z.shape[1], design.places[:, used]
    present = np.ma.masked_where((places > SEGMENTS) & is_scale, places)
    middles, deviations = present.mean(axis=0).filled(0), present.std(axis=0).filled(0)
    gains = weights * np.where(is_scale, 1 / np.maximum(deviations, 0.1), _OTHER_LEVEL)
    nothing = np.empty((len(used), 0))
    return Landmarks(used, gains, middles, np.where(is_scale, np.inf, gains), nothing, nothing)


def _groups(marks: Landmarks, embedded: Array, classes: Array, seeds: Array, count: int) -> Array:
    """(groups, 5) rows: each seed that is still free, with the nearest free ones of its class."""
    is_free, groups = np.ones(len(embedded), bool), list[Array]()
    across = replace(marks, points=np.ascontiguousarray(embedded.T, np.float32))
    for batch in np.array_split(seeds, len(seeds) // _SEEDS_AT_ONCE + 1):
        batch = batch[is_free[batch]]
        for seed, distances in zip(batch, across.distances(embedded[batch].astype(np.float32))):
            is_open = is_free & (classes == classes[seed])
            if is_free[seed] and np.count_nonzero(is_open) >= FEWEST_ROWS:
                distances[~is_open] = np.inf
                reach = np.partition(distances, FEWEST_ROWS - 1)[FEWEST_ROWS - 1]
                near = np.flatnonzero(distances <= reach)
                groups.append(near[np.argsort(distances[near], kind="stable")[:FEWEST_ROWS]])
                is_free[groups[-1]] = False
            if len(groups) == count:
                return np.array(groups)
    return np.array(groups, int).reshape(-1, FEWEST_ROWS)


def _centres(marks: Landmarks, members: Array) -> Array:
    """The mean of each group of embedded rows; in a factor, their commonest level."""
    agreeing = (members[:, :, None] == members[:, None, :]).sum(axis=2)
    commonest = np.take_along_axis(members, agreeing.argmax(axis=1)[:, None], axis=1)[:, 0]
    return np.where(np.isinf(marks.ceilings), members.mean(axis=1), commonest)


def fitted_landmarks(
    design: Design,
    rows: Rows,
    objective: Objective,
    influence: Array,
    start: Array,
    losses: Array,
    count: int,
    patience: int,
    rng: np.random.Generator,
) -> Landmarks | None:
    """Up to `count` landmarks that improve on the outputs `start`, under which each row had its
    `losses`."""
    marks, weight = _unplaced(design, influence), np.asarray(rows.weight)
    embedded = marks.embedded(design.places)
    chance = weight * (1 + _FOCUS * losses / (np.average(losses, weights=weight) or 1))
    seeds = np.argsort(rng.exponential(size=len(rows)) / chance)
    classes = rows.y if objective.n_classes else np.zeros(len(rows))
    if not len(groups := _groups(marks, embedded, classes, seeds, count)):
        return None
    points = np.unique(_centres(marks, embedded[groups]), axis=0)
    marks = replace(marks, points=np.ascontiguousarray(points.T))
    noise = float(np.average(losses, weights=weight)) if objective.has_dispersion else 1.0
    return _descended(marks, embedded, rows, objective, start, noise, patience, rng)


def _descended(
    marks: Landmarks,
    embedded: Array,
    rows: Rows,
    objective: Objective,
    start: Array,
    noise: float,
    patience: int,
    rng: np.random.Generator,
) -> Landmarks:
    """The landmarks, with the sharpness and the values that the rows teach them. `noise` is the
    variance that a number has about `start`."""
    (inputs, count), sizes = marks.points.shape, [len(marks.points), start.shape[1]]
    padded = -(-count // PADDING) * PADDING
    points, x = (aligned((rows, padded), np.float32) for rows in (inputs, sum(sizes)))
    points[:, :count], points[:, count:] = marks.points, _NOWHERE
    x[:inputs, count:] = np.log(_NOWHERE)
    on_values = _ON_NUMBERS / noise if objective.has_dispersion else _ON_LOG_ODDS
    stiffness = np.repeat([_ON_SHARPNESS, on_values], sizes) * noise / rows.total_weight
    pace = np.repeat([1, _PACE_OF_VALUES * noise**0.5], sizes)
    ceilings, origin, stiffness, pace = (
        array.astype(np.float32) for array in (marks.ceilings, x, stiffness, pace)
    )
    most = objective.most_slope(noise)
    basis = RadialBasis(x, points, ceilings, origin, stiffness, pace, objective.loss, most)
    target, factor = objective.targets(rows)
    chunk = Chunk(*(np.ascontiguousarray(part, np.float32) for part in (embedded, target, factor)))
    steps = int(patience * _STEPS * max(len(rows) / _USUAL_ROWS, 0.3) ** 0.5)
    order, rates = draws(np.asarray(rows.weight), steps * BATCH, rng), rates_of(steps, _RATE)
    start = np.ascontiguousarray(start, np.float32)
    descend_landmarks(chunk, start, order, rates, basis, room_for(basis))
    logs, values = np.split(x[:, :count].astype(float), [inputs])
    return replace(marks, sharpness=np.exp(logs), values=values.T)
