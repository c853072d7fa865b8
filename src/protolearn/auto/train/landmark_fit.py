"""Placing landmarks among the rows that a model answers badly, and learning what they add.

Each landmark is the mean of at least five similar rows, and no row is in two groups. It learns its
value, and its own sharpness in each column, which starts from the column's influence.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Chunk, Rows
from ...engine.loops.landmarks import BATCH, PADDING, RadialBasis, descend_landmarks, room_for
from ...engine.vectors.tiles import aligned
from ...runtime.privacy import FEWEST_ROWS
from ...targets.objective import Objective
from ..inputs.binning import SEGMENTS
from ..model.influence import influence_of
from ..model.landmarks import Landmarks
from ..model.predictor import Predictor, outputs_of
from ..model.terms import Design
from .problem import Problem
from .schedule import draws, rates_of

_KEPT_GAIN = 0.85  # of the prototypes' scores under landmarks, which then have some left to learn
# A date has many parts, and each idle one would part rows that are alike. So a part needs this
# share of the influence to count in the landmarks' distance.
_LEAST_OF_A_PART = 0.01
_LEAST_INFLUENCE = 1e-3  # columns with a smaller share would only cost time
_MOST_CELLS = 2**24  # of the rows x landmarks kernel, which bounds the time of their fit
_SHARPNESS = 4.0  # at the start, the distance of two rows one deviation apart in every column
_OTHER_LEVEL = 2.0  # deviations, between any two levels of a factor
_LEAST_DEVIATION = 0.1  # in segments, so that a column that hardly varies gets no huge gain
_FOCUS = 4.0  # a row with the mean loss is 1 + this times as likely a landmark as one with none
_SEEDS_AT_ONCE = 128  # whose distances from all rows are held; most later ones are never needed
_NOWHERE = 1e3  # where the landmarks lie that only fill a vector, so that they reach no row
_USUAL_ROWS = 2000  # the steps grow with the root of the rows over this
_FEWEST_ROWS_COUNTED = 0.3  # of those, so that a small table's descent is not too short

# The descent and the priors' precisions. They come from a coordinate search over eight public
# tables, in which a third or three times any of them changed the mean loss by about a percent.
_STEPS = 1500
_RATE = 0.02
_PACE_OF_VALUES = 3.0
_ON_SHARPNESS = 0.03
_ON_LOG_ODDS = 0.002
_ON_NUMBERS = 0.3


def with_landmarks(
    plain: Predictor,
    problem: Problem,
    rows: Rows,
    objective: Objective,
    *,
    count: int,
    patience: int,
    rng: np.random.Generator,
) -> Predictor | None:
    """The `plain` model with up to `count` landmarks; None if none can be placed. `patience` is a
    factor on the steps of their descent."""
    influence = _usable_influence(plain, problem, rows)
    if not influence.any() or count < 1:
        return None
    rows = rows.sample(_MOST_CELLS // count, rng)
    design = plain.scales.design(rows.chunk().X)
    outputs = plain.outputs(design)
    losses = objective.training_losses(outputs, rows)
    mean_loss = np.average(losses, weights=np.asarray(rows.weight))

    marks = _unplaced(design, influence)
    embedded = marks.embedded(design.places)
    chance = np.asarray(rows.weight) * (1 + _FOCUS * losses / (mean_loss or 1))
    seeds = np.argsort(rng.exponential(size=len(rows)) / chance)
    classes = rows.y if objective.n_classes else np.zeros(len(rows))
    groups = _groups(marks, embedded, classes, seeds, count)
    if not len(groups):
        return None
    points = np.unique(_centres(marks, embedded[groups]), axis=0)
    marks = replace(marks, points=np.ascontiguousarray(points.T))

    noise = float(mean_loss) if objective.has_dispersion else 1.0
    basis = _first_basis(marks, objective, outputs.shape[1], noise, rows.total_weight)
    target, factor = objective.targets(rows)
    chunk = Chunk(*(np.ascontiguousarray(part, np.float32) for part in (embedded, target, factor)))
    steps = int(patience * _STEPS * max(len(rows) / _USUAL_ROWS, _FEWEST_ROWS_COUNTED) ** 0.5)
    order = draws(np.asarray(rows.weight), steps * BATCH, rng)
    start = np.ascontiguousarray(_KEPT_GAIN * outputs, np.float32)
    descend_landmarks(chunk, start, order, rates_of(steps, _RATE), basis, room_for(basis))
    log_sharpness, values = np.split(basis.x[:, : len(marks)].astype(float), [len(marks.used)])
    marks = replace(marks, sharpness=np.exp(log_sharpness), values=values.T)
    model = replace(plain, landmarks=marks, gain=_KEPT_GAIN)
    return model.rescaled(1.0, objective.shortfall(partial(outputs_of, model), rows))


def _usable_influence(plain: Predictor, problem: Problem, rows: Rows) -> Array:
    """Of each scale and factor; 0 for one that the landmarks' distance must leave out."""
    influence = influence_of(plain, rows)
    # If the plain model has found nothing, what it follows is chance, and all inputs count alike.
    influence += 1 / (len(rows) * max(len(influence), 1))
    sources = plain.scales.grid.sources
    influence[problem.directions[sources] != 0] = 0
    # A level's score differs a little by fold, from which landmarks would read the targets.
    influence[np.isin(sources, problem.scores)] = 0
    is_part = problem.owners[sources] != sources
    influence[is_part & (influence < _LEAST_OF_A_PART * influence.sum())] = 0
    return influence


def _unplaced(design: Design, influence: Array) -> Landmarks:
    """The distance alone, with no landmark yet."""
    used = np.flatnonzero(influence >= min(_LEAST_INFLUENCE * influence.sum(), influence.max()))
    weights = np.sqrt(influence[used])
    weights *= _SHARPNESS / weights.sum()
    is_scale = used < design.z.shape[1]
    places = design.places[:, used]
    present = np.ma.masked_where((places > SEGMENTS) & is_scale, places)
    middles = present.mean(axis=0).filled(0)
    deviations = np.maximum(present.std(axis=0).filled(0), _LEAST_DEVIATION)
    gains = weights * np.where(is_scale, 1 / deviations, _OTHER_LEVEL)
    ceilings = np.where(is_scale, np.inf, gains)
    nothing = np.empty((len(used), 0))
    return Landmarks(used, gains, middles, ceilings, points=nothing, values=nothing)


def _groups(marks: Landmarks, embedded: Array, classes: Array, seeds: Array, count: int) -> Array:
    """(groups, 5) rows: each seed that is still free, with the nearest free ones of its class."""
    is_free = np.ones(len(embedded), bool)
    groups: list[Array] = []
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


def _first_basis(
    marks: Landmarks, objective: Objective, n_outputs: int, noise: float, total_weight: float
) -> RadialBasis:
    """The landmarks as the engine descends on them. `noise` is the variance that a number has
    about the plain model's outputs."""
    n_inputs, count = marks.points.shape
    padded = -(-count // PADDING) * PADDING
    points = aligned((n_inputs, padded), np.float32)
    points[:, :count] = marks.points
    points[:, count:] = _NOWHERE
    x = aligned((n_inputs + n_outputs, padded), np.float32)  # the log sharpness, and the values
    x[:n_inputs, count:] = np.log(_NOWHERE)
    sizes = [n_inputs, n_outputs]
    on_values = _ON_NUMBERS / noise if objective.has_dispersion else _ON_LOG_ODDS
    stiffness = np.repeat([_ON_SHARPNESS, on_values], sizes) * noise / total_weight
    pace = np.repeat([1, _PACE_OF_VALUES * noise**0.5], sizes)
    ceilings, origin, stiffness, pace = (
        array.astype(np.float32) for array in (marks.ceilings, x, stiffness, pace)
    )
    most_slope = objective.most_slope(noise)
    return RadialBasis(x, points, ceilings, origin, stiffness, pace, objective.loss, most_slope)
