"""A learned way to forecast: a first guess, its correction by prototypes, and its interval."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..auto.regressor import AutoLVQRegressor
from ..columns.coded import Coded
from ..engine import Array
from .decomposition import FADINGS
from .intervals import USUALLY_TOGETHER, count_ends
from .level_shifts import Shifts
from .panel import Panel
from .situations import (
    BASELINES,
    CYCLES,
    LEVEL,
    OTHERS,
    PARTS,
    SEASON,
    TRAITS,
    TREND,
    Situations,
    shifts_at,
    situations,
)
from .upheaval import across_upheaval

MODEL = "prototypes"
CELLS = 2**21  # of the pasts that are held at once, so that many series need little memory

_CELLS_FOR_A_STEP = 20  # ahead: about its traits, parts and baselines
_LEVEL = PARTS.index(LEVEL)
_TREND = PARTS.index(TREND)
_SEASON = PARTS.index(SEASON)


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

    @classmethod
    def joined(cls, chunks: Iterable["Forecasts"]) -> "Forecasts":
        return cls(*map(np.concatenate, zip(*chunks)))


def cells_of_a_past(periods: tuple[int, ...]) -> int:
    """Roughly; one without a season is about as long as one with a season of ten steps."""
    return CYCLES * max(periods, default=10)


@dataclass(frozen=True)
class Method:
    """A first guess by exponential smoothing, and a `model` of prototypes that corrects it.

    `learning.learned_method` makes one.

    Attributes
    ----------
    shared : ndarray
        The season that the series have in common, as in `shared_season`.
    credibility : float
        The share of that correction that is taken; a few short series support little.
    bounds : ndarray of shape (the model and the `BASELINES`, 2, horizon)
        The ends of an interval, in steps of a situation's scale.
    courses : ndarray of shape (prototypes, past and horizon)
        Each prototype's usual past and what followed, without the season.
    shares : ndarray of shape (prototypes,)
        Of the situations that were learned from, those nearest each prototype.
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

    def _chunks(self, panel: Panel, origins: Array) -> list[Array]:
        for_a_column = cells_of_a_past(self.periods) + _CELLS_FOR_A_STEP * self.horizon
        cells = len(origins) * for_a_column * (1 + panel.ahead.shape[1])
        return np.array_split(origins, min(cells // CELLS + 1, len(origins)))

    def shifts(self, panel: Panel) -> Iterator[tuple[Array, Shifts]]:
        """With hindsight: some of the panel's `lasts` at a time, and what became of their pasts."""
        for lasts in self._chunks(panel, panel.lasts):
            yield lasts, shifts_at(panel, lasts, self.periods, self.shared)

    def surprised(self, panel: Panel, origins: Array) -> Array:
        """As `across_upheaval`."""
        is_moving = np.zeros(len(panel.values), bool)
        for lasts, shifts in self.shifts(panel):
            row, steps_ago = np.nonzero(shifts.is_moving[:, ::-1])
            is_moving[lasts[row] - steps_ago] = True
        return across_upheaval(panel, is_moving, origins, self.horizon)

    def situations(self, panel: Panel, origins: Array) -> Iterator[tuple[Array, Situations]]:
        """Some of the `origins` at a time, and what their series look like from there."""
        for chunk in self._chunks(panel, origins):
            seen = situations(
                panel,
                chunk,
                periods=self.periods,
                shared=self.shared,
                horizon=self.horizon,
                adapts=self.adapts,
                fadings=self.fadings,
                restates=self.restates,
            )
            yield chunk, seen

    def forecasts(self, panel: Panel, origins: Array, *, with_parts: bool = False) -> Forecasts:
        """From each of the places `origins`, and from nothing that came after it.

        Without `with_parts`, all of the model's correction is counted as trend.
        """
        return Forecasts.joined(
            self.forecasts_in(seen, panel, chunk, with_parts=with_parts)
            for chunk, seen in self.situations(panel, origins)
        )

    def forecasts_in(
        self, seen: Situations, panel: Panel, origins: Array, *, with_parts: bool = False
    ) -> Forecasts:
        """As `forecasts`, where the situations at the `origins` are at hand."""
        parts = np.moveaxis(seen.parts, 0, 2).copy()
        prototype = np.full(len(origins), -1)
        if self.source != MODEL:
            baseline = seen.restated[BASELINES.index(self.source)]
            level = baseline.mean(axis=1, keepdims=True)
            parts[:] = 0
            parts[..., _LEVEL] = level
            parts[..., _SEASON] = baseline - level
        if self.source == MODEL and self.model is not None:
            traits = seen.traits.reshape(-1, seen.traits.shape[2])
            X = Coded(panel.with_fixed(traits, origins.repeat(self.horizon)), self.model.columns_)
            correction = _correction(self.model, X, with_parts=with_parts).reshape(parts.shape)
            correction[seen.is_slow] = 0
            parts += self.credibility * correction * seen.scale[..., None]
            middle_steps = X[(self.horizon - 1) // 2 :: self.horizon]
            prototype = self.model.nearest_prototype(middle_steps)
        if self.source == MODEL and self.mixture is not None:
            self._mix_baselines_into(parts, seen, self.mixture)

        lowest = seen.lowest[:, None]
        parts[..., _TREND] += (lowest - parts.sum(axis=2)).clip(0)
        prediction = np.maximum(parts.sum(axis=2), lowest)
        low, high = self._interval(prediction, seen)
        return Forecasts(
            prediction=prediction,
            low=low,
            high=high,
            parts=parts,
            prototype=prototype,
            naive=np.moveaxis(seen.naive, 0, 2),
            unit=seen.unit,
            dispersion=np.where(seen.is_slow, seen.dispersion, 0),
        )

    def _mix_baselines_into(self, parts: Array, seen: Situations, mixture: Array) -> None:
        """A clear line is spared, as no baseline has a trend; and so is a slow seller's mean."""
        moved = np.tensordot(mixture, seen.restated - parts.sum(axis=2), axes=1)
        moved *= np.where(seen.is_slow, 0, 1 - seen.clarity)[:, None]
        level = moved.mean(axis=1, keepdims=True)
        parts[..., _LEVEL] += level
        parts[..., _SEASON if self.periods else _TREND] += moved - level

    def _interval(self, prediction: Array, seen: Situations) -> tuple[Array, Array]:
        """It reaches on to a level that is in doubt. A slow seller's is of whole numbers."""
        bounds = self.bounds[(MODEL, *BASELINES).index(self.source)]
        doubt = np.array([seen.doubt.clip(max=0), seen.doubt.clip(min=0)])[..., None]
        ends = prediction + bounds[:, None] * seen.scale + doubt
        low, high = np.maximum(ends, seen.lowest[:, None])
        slow = seen.is_slow
        if slow.any():
            # The mean is an estimate too, from so many values.
            dispersion = seen.dispersion[slow, None] * (1 + 1 / seen.count[slow, None])
            low[slow], high[slow] = count_ends(prediction[slow], dispersion)
        return low, high


def _correction(model: AutoLVQRegressor, X: Coded, *, with_parts: bool) -> Array:
    """(rows, `PARTS`): the model's answer as trend, less what the traits of other parts gave."""
    correction = np.zeros((len(X), len(PARTS)))
    correction[:, _TREND] = model.predict(X)
    if with_parts:
        owners = [*TRAITS.values(), *[OTHERS] * (X.shape[1] - len(TRAITS))]
        belongs_to = np.array(owners)[:, None] == PARTS
        moved = model.explain(X).shares @ belongs_to
        moved[:, _TREND] -= moved.sum(axis=1)
        correction += moved
    return correction
