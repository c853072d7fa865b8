"""One model of what follows, learned from the pasts of all series."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..auto.regressor import AutoLVQRegressor
from ..columns.coded import Coded, Columns
from ..columns.kinds.number import Number
from ..engine import Array
from ..io.column_names import unique_names
from ..runtime.privacy import FEWEST_ROWS
from .decomposition import FADINGS, mean_of, on_its_scale, seasons_of, slope_of
from .intervals import (
    USUALLY_TOGETHER,
    bounds_of,
    by_law,
    correlations,
    count_ends,
    flattery,
)
from .level_shifts import Shifts
from .panel import Panel
from .situations import (
    BASELINES,
    LEVEL,
    OTHERS,
    PARTS,
    SEASON,
    TRAITS,
    TREND,
    Situations,
    past_of,
    shifts_at,
    situations,
)
from .upheaval import across_upheaval

MODEL = "prototypes"
_ORIGINS, _STEPS = 4000, 4  # that are learned from, and the steps ahead of each
_CELLS = 2**21  # of the pasts that are held at once
_FEWEST_ROWS = 40
_MOST_PROTOTYPES = 6
_HUBER = 2.0  # usual errors; a larger one counts as this, so the model aims at the median
_HALF_CREDIBLE = 60  # horizons' worth of values, at which half of the model's correction is taken
_FEWEST_SHARING = 3  # series, for a season that they have in common
_LONGEST_FOUND = 400  # steps of a season that no calendar names

_FEW_SEASONS = 5
_SEASON_AGO = 0.7  # over the seasons known: the share of the value a season ago
_RECENT_ERRORS = 1500  # values, in all series together


class Forecasts(NamedTuple):
    """Arrays of the shape (origins, horizon)."""

    prediction: Array
    low: Array
    high: Array
    parts: Array  # (origins, horizon, `PARTS`), which sum to the prediction
    prototype: Array  # (origins,); −1 if there is none
    naive: Array  # (origins, horizon, `BASELINES`)
    unit: Array  # (origins,)
    dispersion: Array  # (origins,): of a slow seller, the variance over the mean; else 0


def found_periods(panel: Panel) -> tuple[int, ...]:
    """The lag, if there is one, at which a series' changes clearly repeat."""
    pasts = past_of(panel, panel.lasts[:200], [_LONGEST_FOUND])[0]
    rest = pasts - slope_of(pasts)[:, None] * np.arange(pasts.shape[1])
    lags = np.arange(1, min(pasts.shape[1] // 3, _LONGEST_FOUND) + 2)
    apart = np.array([mean_of((rest[:, lag:] - rest[:, :-lag]) ** 2) for lag in lags])
    apart = (apart / (apart.mean(axis=0) + 1e-300)).mean(axis=1)
    # At a season, values are far more alike than at the shorter lags.
    dips = apart[1:] / (np.cumsum(apart)[:-1] / lags[:-1] + 1e-300)
    if not len(dips) or dips.min() > 0.6:
        return ()
    near = np.flatnonzero(dips < min(1.25 * dips.min() + 0.1, 0.6))
    first = near[: np.argmax(np.diff(near, append=0) != 1) + 1]
    return (int(lags[1:][first[apart[1:][first].argmin()]]),)


def periods_in(panel: Panel, seasons: tuple[int, ...] | None) -> tuple[int, ...]:
    """Those of the calendar's `seasons` that some series is long enough for."""
    if seasons is None:
        return found_periods(panel)
    longest = panel.ages[panel.lasts].max() + 1
    return tuple(period for period in seasons if longest >= 2 * period)


def _shared_season(panel: Panel, periods: tuple[int, ...]) -> Array:
    """What most series with a past of two seasons agree on, for the shorter ones to start from."""
    if not periods:
        return np.zeros(1)
    period, origins = periods[0], panel.lasts[panel.ages[panel.lasts] >= 2 * periods[0]][:500]
    if len(origins) < _FEWEST_SHARING:
        return np.zeros(1)
    past, is_known = past_of(panel, origins, periods)
    z, is_log = on_its_scale(past)
    cycle = seasons_of(z, is_known, periods[:1], period)[0, :, -period:] * is_log
    cycle = np.take_along_axis(
        cycle, (np.arange(period) - panel.steps[origins, None] - 1) % period, 1
    )
    if len(cycle := cycle[cycle.any(axis=1)]) < _FEWEST_SHARING:
        return np.zeros(1)
    mean = np.median(cycle, axis=0)
    return mean * np.clip(2 * mean.var() / np.median(cycle.var(axis=1)) - 1, 0, 1) ** 0.5


@dataclass(frozen=True)
class Method:
    """A first guess by exponential smoothing, and a `model` of prototypes that corrects it.

    Attributes
    ----------
    credibility : float
        The share of that correction that is taken; a few short series support little.
    bounds : ndarray of shape (the model and the `BASELINES`, 2, horizon)
        The ends of an interval, in steps of a situation's scale.
    courses : ndarray of shape (prototypes, past and horizon)
        Each prototype's usual past and what followed, without the season.
    source : str
        `MODEL`, or the baseline that gives the forecasts in its place.
    mixture : ndarray of shape (`BASELINES`,), optional
        The share of each in the model's forecasts.
    together : tuple of float
        How the errors correlate: between the steps of one series, and between two series.
    """

    horizon: int
    periods: tuple[int, ...]
    shared: Array
    model: AutoLVQRegressor | None
    credibility: float
    bounds: Array
    courses: Array
    shares: Array
    source: str = MODEL
    mixture: Array | None = None
    adapts: bool = True  # as in `situations`
    fadings: tuple[float, float] = FADINGS
    together: tuple[float, float] = USUALLY_TOGETHER
    restates: bool = False  # as in `situations`; a file from before it answers as it did

    @classmethod
    def of(
        cls,
        panel: Panel,
        periods: tuple[int, ...],
        horizon: int,
        names: list[str],
        seed: int,
    ) -> "Method":
        """`names` are those of the columns that are known ahead."""
        rng, none = np.random.default_rng(seed), np.zeros(0)
        length = int(np.median(panel.ages[panel.lasts])) + 1
        bounds = np.tile(by_law(length, periods, horizon), (1 + len(BASELINES), 1, 1))
        method = cls(horizon, periods, _shared_season(panel, periods), None, 0, bounds, none, none)
        method = replace(method, mixture=_first_mixture(panel, periods), restates=True)
        if not len(origins := _training_origins(panel, periods, rng)):
            return method
        truth = panel.around(panel.values, origins, np.arange(1, horizon + 1))
        truth[method.surprised(panel, origins)] = np.nan
        seen = list(method._situations(panel, origins))
        scale, traits, guess, unit, is_slow = (
            np.concatenate([getattr(faced, name) for _, faced in seen])
            for name in ("scale", "traits", "guess", "unit", "is_slow")
        )
        is_usable = np.isfinite(truth) & ((unit > 0) & ~is_slow)[:, None]
        lots = np.where(is_usable, rng.random(truth.shape), np.inf)
        most = max(_STEPS, _STEPS * _ORIGINS // 4 // len(origins))
        at, step = np.nonzero(is_usable & (lots.argsort(axis=1).argsort(axis=1) < most))
        if len(at) >= _FEWEST_ROWS:
            X = _rows(panel, origins[at], traits[at, step], names)
            y = ((truth - guess) / scale)[at, step].clip(-_HUBER, _HUBER)
            model = AutoLVQRegressor(
                max_prototypes=_MOST_PROTOTYPES, counts=False, random_state=seed
            )
            many = len(panel) >= 10
            apart = (
                {"groups": panel.series[origins[at]]}
                if many
                else {"time": panel.steps[origins[at]]}
            )
            evidence = len(panel.known) / min(horizon, 12)
            credibility = evidence / (evidence + _HALF_CREDIBLE)
            method = replace(method, model=model.fit(X, y, **apart), credibility=credibility)
        parts = [
            method._forecasts(panel, some_origins, found, False) for some_origins, found in seen
        ]
        found = Forecasts(*map(np.concatenate, zip(*parts)))
        baselines = np.concatenate([faced.restated for _, faced in seen], axis=1)
        guesses = np.array([found.prediction, *baselines])
        errors = (
            np.where(is_usable & _is_recent(panel, origins, horizon), truth - guesses, np.nan)
            / scale
        )
        evidence = len(panel.known) / horizon**0.5
        if periods and length < _FEW_SEASONS * periods[0]:
            errors *= flattery(length, periods)
        bounds = np.array([bounds_of(of_guess, evidence, bounds[0]) for of_guess in errors])
        everyone = np.where((unit > 0)[:, None], (truth - found.prediction) / scale, np.nan)
        method = replace(method, together=correlations(everyone, panel.steps[origins]))
        courses, shares = method._courses(seen, truth, found.prototype)
        return replace(method, bounds=bounds, courses=courses, shares=shares)

    def _chunks(self, panel: Panel, origins: Array) -> list[Array]:
        size = (12 * max(self.periods, default=10) + 20 * self.horizon) * (1 + panel.ahead.shape[1])
        return np.array_split(origins, min(len(origins) * size // _CELLS + 1, len(origins)))

    def shifts(self, panel: Panel) -> Iterator[tuple[Array, Shifts]]:
        """With hindsight: some of the panel's `lasts` at a time, and what became of their pasts."""
        for lasts in self._chunks(panel, panel.lasts):
            yield lasts, shifts_at(panel, lasts, self.periods, self.shared)

    def surprised(self, panel: Panel, origins: Array) -> Array:
        """As `across_upheaval`."""
        is_moving = np.zeros(len(panel.values), bool)
        for lasts, found in self.shifts(panel):
            row, steps_ago = np.nonzero(found.is_moving[:, ::-1])
            is_moving[lasts[row] - steps_ago] = True
        return across_upheaval(panel, is_moving, origins, self.horizon)

    def _situations(self, panel: Panel, origins: Array) -> Iterator[tuple[Array, Situations]]:
        for some_origins in self._chunks(panel, origins):
            yield (
                some_origins,
                situations(
                    panel,
                    some_origins,
                    self.periods,
                    self.shared,
                    self.horizon,
                    self.adapts,
                    self.fadings,
                    self.restates,
                ),
            )

    def _forecasts(
        self, panel: Panel, origins: Array, seen: Situations, with_parts: bool
    ) -> Forecasts:
        parts, prototype = np.moveaxis(seen.parts, 0, 2).copy(), np.full(len(origins), -1)
        if self.source != MODEL:
            naive = seen.restated[BASELINES.index(self.source)]
            parts[:] = 0
            parts[..., PARTS.index(LEVEL)] = naive.mean(axis=1, keepdims=True)
            parts[..., PARTS.index(SEASON)] = naive - naive.mean(axis=1, keepdims=True)
        elif (model := self.model) is not None:
            traits = seen.traits.reshape(-1, seen.traits.shape[2])
            X = Coded(
                np.hstack([traits, panel.fixed.array[panel.series[origins].repeat(self.horizon)]]),
                model.columns_,
            )
            shares = np.zeros((len(X), len(PARTS)))
            shares[:, PARTS.index(TREND)] = model.predict(X)
            if with_parts:
                owners = [*TRAITS.values(), *[OTHERS] * (X.shape[1] - len(TRAITS))]
                moved = model.explain(X).shares @ (np.array(owners)[:, None] == PARTS)
                shares += moved - moved.sum(axis=1, keepdims=True) * (np.array(PARTS) == TREND)
            shares[seen.is_slow.repeat(self.horizon)] = 0
            parts += self.credibility * shares.reshape(parts.shape) * seen.scale[..., None]
            prototype = model.nearest_prototype(X[(self.horizon - 1) // 2 :: self.horizon])
        if self.source == MODEL and self.mixture is not None:
            moved = np.tensordot(self.mixture, seen.restated - parts.sum(axis=2), 1)
            moved *= ((1 - seen.clarity) * ~seen.is_slow)[:, None]  # no baseline has a trend
            level = moved.mean(axis=1, keepdims=True)
            parts[..., PARTS.index(LEVEL)] += level
            parts[..., PARTS.index(SEASON if self.periods else TREND)] += moved - level
        lowest = seen.lowest[:, None]
        parts[..., PARTS.index(TREND)] += (lowest - parts.sum(axis=2)).clip(0)
        prediction = np.maximum(parts.sum(axis=2), lowest)
        bounds = self.bounds[(MODEL, *BASELINES).index(self.source)]
        doubt = np.array([seen.doubt.clip(max=0), seen.doubt.clip(min=0)])[..., None]
        low, high = np.maximum(prediction + bounds[:, None] * seen.scale + doubt, lowest)
        if (slow := seen.is_slow).any():
            low[slow], high[slow] = count_ends(
                prediction[slow], seen.dispersion[slow, None] * (1 + 1 / seen.count[slow, None])
            )
        return Forecasts(
            prediction,
            low,
            high,
            parts,
            prototype,
            np.moveaxis(seen.naive, 0, 2),
            seen.unit,
            seen.dispersion * seen.is_slow,
        )

    def forecasts(self, panel: Panel, origins: Array, with_parts: bool = False) -> Forecasts:
        """From each of the places `origins`, and from nothing that came after it.

        Without `with_parts`, all of the model's correction is counted as trend.
        """
        parts = (
            self._forecasts(panel, *part, with_parts) for part in self._situations(panel, origins)
        )
        return Forecasts(*map(np.concatenate, zip(*parts)))

    def _courses(
        self, seen: list[tuple[Array, Situations]], truth: Array, prototypes: Array
    ) -> tuple[Array, Array]:
        if self.model is None:
            return np.zeros((0, 0)), np.zeros(0)
        count, curves, start = max(2 * self.horizon, 8), [], 0
        for origins, faced in seen:
            level, guess = faced.parts[0], faced.parts[:2].sum(axis=0)
            after = guess + (truth[start : start + len(origins)] - faced.guess) / faced.seasonal
            before = np.pad(faced.course, [(0, 0), (count, 0)], constant_values=np.nan)[:, -count:]
            curves.append(
                (np.hstack([before, after]) - level[:, :1]) / (faced.scale / faced.seasonal)[:, :1]
            )
            start += len(origins)
        everyone, counts = (
            np.concatenate(curves),
            np.bincount(prototypes, minlength=len(self.model.prototypes_)),
        )
        medians = np.full((len(counts), everyone.shape[1]), np.nan)
        for k in range(len(counts)):
            members = everyone[prototypes == k]
            is_shown = np.isfinite(members).sum(axis=0) >= FEWEST_ROWS
            medians[k, is_shown] = (
                np.nanmedian(members[:, is_shown], axis=0) if is_shown.any() else []
            )
        return medians, counts / counts.sum()


def _training_origins(panel: Panel, periods: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Places with some past and some future; each series gives about as many as any other."""
    known = np.setdiff1d(panel.known, panel.lasts)
    lengths = np.bincount(panel.series[panel.known], minlength=len(panel))[panel.series[known]]
    least = np.minimum(max(3 * min(periods, default=0), 10), np.maximum(lengths // 2, 3))
    is_ripe = panel.ages[known] >= least
    known, lengths = known[is_ripe], lengths[is_ripe]
    most = min(_ORIGINS, _CELLS // (12 * max(periods, default=10)) + 200)
    return np.sort(known[np.argsort(rng.exponential(size=len(known)) * lengths**0.5)[:most]])


def _is_recent(panel: Panel, origins: Array, horizon: int) -> Array:
    """(origins, horizon): whether a step is among the latest of its series, whose errors are the
    most like those to come. Few series need a longer stretch, to have enough of them."""
    lasts = panel.lasts[np.searchsorted(panel.lasts, origins)]
    stretch = max(horizon, _RECENT_ERRORS // len(panel))
    return origins[:, None] + np.arange(1, horizon + 1) > lasts[:, None] - stretch


def _rows(panel: Panel, origins: Array, traits: Array, names: list[str]) -> Coded:
    added_names = unique_names([*panel.fixed.columns.names, *names, *TRAITS])[
        len(panel.fixed.columns) :
    ]
    columns = Columns(
        (
            *map(Number, [*added_names[len(names) :], *added_names[: len(names)]]),
            *panel.fixed.columns.features,
        )
    )
    return Coded(np.hstack([traits, panel.fixed.array[panel.series[origins]]]), columns)


def _first_mixture(panel: Panel, periods: tuple[int, ...]) -> Array:
    """Few seasons tell little of a season's shape or of a trend, and the last one then counts
    too."""
    seasons = np.median(panel.ages[panel.lasts] + 1) / periods[0] if periods else np.inf
    return np.array([0, _SEASON_AGO / max(seasons, 2) * (seasons < _FEW_SEASONS), 0])
