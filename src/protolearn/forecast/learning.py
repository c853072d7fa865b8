"""How a `Method` is learned from the pasts of all series."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..auto.regressor import AutoLVQRegressor
from ..columns.coded import Coded, Columns
from ..columns.kinds.number import Number
from ..engine import Array
from ..io.column_names import unique_names
from ..runtime.privacy import FEWEST_ROWS
from .intervals import bounds_of, by_law, correlations, flattery
from .method import CELLS, Forecasts, Method, cells_of_a_past
from .panel import Panel
from .seasons import shared_season
from .situations import BASELINES, TRAITS, Situations

_MOST_ORIGINS = 4000  # enough for a model of a few prototypes; more only cost time
_FEWEST_ORIGINS = 200  # that are allowed however long their pasts are
_STEPS = 4  # ahead of each origin, that become rows; the others would say much the same
_WANTED_ROWS = 4000  # few origins give more of their steps, to come near this
_FEWEST_ROWS = 40  # with fewer, the first guess is left as it is
_MOST_PROTOTYPES = 6  # few enough for a report to draw them all
_HUBER = 2.0  # usual errors; a larger one counts as this, so the model aims at the median
_MANY_SERIES = 10  # enough for inner folds of whole series; fewer are cut in time
_HALF_CREDIBLE = 60  # horizons' worth of values, at which half of the model's correction is taken
_LONGEST_HORIZON = 12  # steps; in that count, a longer horizon is taken for one of these
_FEW_SEASONS = 5  # fewer tell little of a season's shape, or of a trend
_SEASON_AGO = 0.7  # over the seasons known: the share of the value a season ago
_RECENT_ERRORS = 1500  # values in all series together; enough for the ends of an interval
_SHORTEST_COURSE = 8  # steps of a prototype's past, so that its figure shows a shape


class _Chunk(NamedTuple):
    origins: Array
    seen: Situations


@dataclass(frozen=True)
class _Examples:
    """Origins in the past, and what followed them. Arrays are (origins, horizon)."""

    origins: Array
    chunks: list[_Chunk]
    truth: Array  # NaN where it is unknown, or came by an upheaval
    guess: Array
    scale: Array
    traits: Array  # with one axis more
    is_varied: Array  # (origins, 1): whether the past was not constant
    is_usable: Array  # whether the truth can teach the model, and set its intervals

    @classmethod
    def of(cls, method: Method, panel: Panel, origins: Array) -> "_Examples":
        truth = panel.following(origins, method.horizon)
        truth[method.surprised(panel, origins)] = np.nan
        chunks = [_Chunk(*chunk) for chunk in method.situations(panel, origins)]
        is_varied = np.concatenate([chunk.seen.unit > 0 for chunk in chunks])[:, None]
        is_slow = np.concatenate([chunk.seen.is_slow for chunk in chunks])[:, None]
        return cls(
            origins=origins,
            chunks=chunks,
            truth=truth,
            guess=np.concatenate([chunk.seen.guess for chunk in chunks]),
            scale=np.concatenate([chunk.seen.scale for chunk in chunks]),
            traits=np.concatenate([chunk.seen.traits for chunk in chunks]),
            is_varied=is_varied,
            is_usable=np.isfinite(truth) & is_varied & ~is_slow,
        )


def learned_method(
    panel: Panel, periods: tuple[int, ...], horizon: int, ahead_names: list[str], seed: int
) -> Method:
    """`ahead_names` are those of the columns that are known ahead."""
    rng = np.random.default_rng(seed)
    method = _first_method(panel, periods, horizon)
    origins = _training_origins(panel, periods, rng)
    if not len(origins):
        return method
    examples = _Examples.of(method, panel, origins)

    model = _fitted_model(panel, examples, ahead_names, rng, seed)
    if model is not None:
        evidence = len(panel.known) / min(horizon, _LONGEST_HORIZON)
        method = replace(method, model=model, credibility=evidence / (evidence + _HALF_CREDIBLE))

    forecasts = Forecasts.joined(
        method.forecasts_in(chunk.seen, panel, chunk.origins) for chunk in examples.chunks
    )
    errors = (examples.truth - forecasts.prediction) / examples.scale
    together = correlations(np.where(examples.is_varied, errors, np.nan), panel.steps[origins])
    bounds = _measured_bounds(method, panel, examples, forecasts.prediction)
    method = replace(method, bounds=bounds, together=together)
    if model is None:
        return replace(method, courses=np.zeros((0, 0)))

    counts = np.bincount(forecasts.prototype, minlength=len(model.prototypes_))
    courses = _usual_courses(examples, forecasts.prototype, len(counts))
    return replace(method, courses=courses, shares=counts / counts.sum())


def _usual_length(panel: Panel) -> int:
    return int(np.median(panel.lengths))


def _first_method(panel: Panel, periods: tuple[int, ...], horizon: int) -> Method:
    """The first guess alone, with the intervals of normal errors."""
    law = by_law(_usual_length(panel), periods, horizon)
    return Method(
        horizon=horizon,
        periods=periods,
        shared=shared_season(panel, periods),
        model=None,
        credibility=0,
        bounds=np.tile(law, (1 + len(BASELINES), 1, 1)),
        courses=np.zeros(0),
        shares=np.zeros(0),
        mixture=_first_mixture(panel, periods),
        restates=True,
    )


def _first_mixture(panel: Panel, periods: tuple[int, ...]) -> Array:
    """Few seasons tell little of a season's shape or of a trend, and the last one then counts
    too."""
    mixture = np.zeros(len(BASELINES))
    seasons = np.median(panel.lengths) / periods[0] if periods else np.inf
    if seasons < _FEW_SEASONS:
        mixture[BASELINES.index("seasonal naive")] = _SEASON_AGO / max(seasons, 2)
    return mixture


def _training_origins(panel: Panel, periods: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Places with some past and some future; a long series does not crowd out the short ones."""
    places = np.setdiff1d(panel.known, panel.lasts)
    counts = np.bincount(panel.series[panel.known], minlength=len(panel))[panel.series[places]]
    # Three seasons or ten steps, whichever is more; but a short series gives its later half.
    wanted_past = max(3 * min(periods, default=0), 10)
    is_ripe = panel.ages[places] >= np.minimum(wanted_past, np.maximum(counts // 2, 3))
    places, counts = places[is_ripe], counts[is_ripe]

    most = min(_MOST_ORIGINS, CELLS // cells_of_a_past(periods) + _FEWEST_ORIGINS)
    lots = rng.exponential(size=len(places)) * counts**0.5
    return np.sort(places[np.argsort(lots)[:most]])


def _fitted_model(
    panel: Panel, examples: _Examples, ahead_names: list[str], rng: np.random.Generator, seed: int
) -> AutoLVQRegressor | None:
    """Of the first guess's errors, at a few random steps ahead of each origin."""
    lots = np.where(examples.is_usable, rng.random(examples.truth.shape), np.inf)
    ranks = lots.argsort(axis=1).argsort(axis=1)
    steps_of_each = max(_STEPS, _WANTED_ROWS // len(examples.origins))
    example, step = np.nonzero(examples.is_usable & (ranks < steps_of_each))
    if len(example) < _FEWEST_ROWS:
        return None

    origins = examples.origins[example]
    cells = panel.with_fixed(examples.traits[example, step], origins)
    X = Coded(cells, _model_columns(panel.fixed.columns, ahead_names))
    errors = (examples.truth - examples.guess) / examples.scale
    y = errors[example, step].clip(-_HUBER, _HUBER)
    model = AutoLVQRegressor(max_prototypes=_MOST_PROTOTYPES, counts=False, random_state=seed)
    if len(panel) >= _MANY_SERIES:
        return model.fit(X, y, groups=panel.series[origins])
    return model.fit(X, y, time=panel.steps[origins])


def _model_columns(fixed: Columns, ahead_names: list[str]) -> Columns:
    """The traits, the columns known ahead, and the `fixed` ones. Where names clash, the user's
    columns keep theirs."""
    names = unique_names([*fixed.names, *ahead_names, *TRAITS])
    ahead = names[len(fixed) : -len(TRAITS)]
    traits = names[-len(TRAITS) :]
    return Columns((*map(Number, traits), *map(Number, ahead), *fixed.features))


def _is_recent(panel: Panel, origins: Array, horizon: int) -> Array:
    """(origins, horizon): whether a step is among the latest of its series, whose errors are the
    most like those to come. Few series need a longer stretch, to have enough of them."""
    lasts = panel.lasts[np.searchsorted(panel.lasts, origins)]
    stretch = max(horizon, _RECENT_ERRORS // len(panel))
    return origins[:, None] + np.arange(1, horizon + 1) > lasts[:, None] - stretch


def _measured_bounds(method: Method, panel: Panel, examples: _Examples, prediction: Array) -> Array:
    """As `Method.bounds`, from the recent errors of the `prediction` and of each baseline."""
    baselines = np.concatenate([chunk.seen.restated for chunk in examples.chunks], axis=1)
    guesses = np.array([prediction, *baselines])
    is_counted = examples.is_usable & _is_recent(panel, examples.origins, method.horizon)
    errors = np.where(is_counted, examples.truth - guesses, np.nan) / examples.scale
    length = _usual_length(panel)
    if method.periods and length < _FEW_SEASONS * method.periods[0]:
        errors *= flattery(length, method.periods)
    evidence = len(panel.known) / method.horizon**0.5
    law = method.bounds[0]
    return np.array([bounds_of(of_guess, evidence, law) for of_guess in errors])


def _courses(seen: Situations, truth: Array) -> Array:
    """(origins, past and horizon): without the season, and in usual errors off the level."""
    shown = max(2 * truth.shape[1], _SHORTEST_COURSE)
    before = np.pad(seen.course, [(0, 0), (shown, 0)], constant_values=np.nan)[:, -shown:]
    level, trend, *_ = seen.parts
    after = level + trend + (truth - seen.guess) / seen.seasonal
    usual_error = (seen.scale / seen.seasonal)[:, :1]
    return (np.hstack([before, after]) - level[:, :1]) / usual_error


def _usual_courses(examples: _Examples, nearest: Array, n_prototypes: int) -> Array:
    """As `Method.courses`: the medians of the examples `nearest` each prototype."""
    ends = np.cumsum([len(chunk.origins) for chunk in examples.chunks])
    truths = np.split(examples.truth, ends[:-1])
    courses = np.concatenate(
        [_courses(chunk.seen, truth) for chunk, truth in zip(examples.chunks, truths)]
    )
    medians = np.full((n_prototypes, courses.shape[1]), np.nan)
    for k in range(n_prototypes):
        members = courses[nearest == k]
        is_shown = np.isfinite(members).sum(axis=0) >= FEWEST_ROWS
        if is_shown.any():
            medians[k, is_shown] = np.nanmedian(members[:, is_shown], axis=0)
    return medians
