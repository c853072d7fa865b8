"""Validation by rolling origins, beside the forecasts that need no model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..engine import Array
from ..targets.scores import Score, half_width
from .method import MODEL, Forecasts, Method
from .panel import Panel
from .situations import BASELINES

_WANTED = 30  # forecasts that do not overlap; enough for an interval of their mean error
_FEWEST_HELD = 1.5  # horizons, so that even many series are tried from more than one origin
_MOST_HELD = 0.4  # of the longest series, so that the method learns from the greater part
_ORIGINS_FOR_EACH = 4  # in a horizon; closer ones would score nearly the same values
_MOST_ORIGINS = 3000  # enough for a score; more only cost time
_SPREAD = 0.3  # of the log of the ratio of two methods' errors, over one horizon
_HALF_CREDIBLE = 4  # horizons, at which a baseline that clearly did better counts for half
_FEWEST_FOR_COVERAGE = 3  # horizons; the steps of one miss or hold together
_FEWEST_FOR_SKILL = 0.5  # horizons; over less, even a great lead may be luck
_LEAST_PAST = 4  # steps before an origin, so that there is a level to go on from
_SHORTEST_HORIZON = 4  # steps; a shorter horizon counts only as part of one
_TIE_DIGITS = 9  # baselines that differ only by rounding tie, and the first one is taken


def _held_steps(panel: Panel, horizon: int, period: int) -> int:
    """How many of the latest steps can be spared, beside two seasons of this `period`."""
    longest = int(panel.ages[panel.lasts].max())
    wanted = int(horizon * max(_WANTED / len(panel), _FEWEST_HELD))
    return max(min(wanted, int(_MOST_HELD * longest), longest + 1 - 2 * period), 0)


def _origins(panel: Panel, horizon: int, cut: int, held: int) -> Array:
    """Evenly spaced places in the `held` steps from the step `cut` on, with enough to follow."""
    steps = panel.steps[panel.known]
    stride = max(min(horizon, held) // _ORIGINS_FOR_EACH, 1)
    latest = cut + held - min(horizon, (held + 1) // 2)
    is_origin = (cut <= steps) & (steps <= latest) & ((steps - cut) % stride == 0)
    origins = panel.known[is_origin & (panel.ages[panel.known] >= _LEAST_PAST)]
    return np.sort(np.random.default_rng(0).permutation(origins)[:_MOST_ORIGINS])


def _groups(panel: Panel, origins: Array, horizon: int, cut: int) -> Array:
    """Each series is a group; or, of few series, each horizon's worth of its origins."""
    labels = panel.series[origins]
    if len(panel) < _WANTED / 2:
        labels = labels + len(panel) * ((panel.steps[origins] - cut) // horizon)
    return np.unique(labels, return_inverse=True)[1]


@dataclass(frozen=True)
class Backtest:
    """The `forecasts` from the places `origins`, by a method that had learned from nothing after
    the first of them; and the `truth`, which is NaN where nothing can be scored."""

    origins: Array
    forecasts: Forecasts
    truth: Array
    groups: Array  # of the origins; those of different groups count as independent
    is_surprise: Array  # of the truth's shape, as in `across_upheaval`

    @classmethod
    def of(
        cls, panel: Panel, horizon: int, period: int, learn: Callable[[Panel], Method]
    ) -> "Backtest | None":
        """None if the series are too short to spare anything beside two seasons of this
        `period`."""
        usual_end = int(np.quantile(panel.steps[panel.lasts], 0.5, method="higher"))
        held = _held_steps(panel, horizon, period)
        cut = usual_end - held
        origins = _origins(panel, horizon, cut, held)
        has_past = (panel.steps[panel.known] <= cut).any()
        if not (held and len(origins) and has_past):
            return None

        method = learn(panel.until(cut))
        forecasts = method.forecasts(panel, origins)
        truth = panel.following(origins, horizon)
        truth[forecasts.unit == 0] = np.nan  # a constant past has no error to scale by
        if not np.isfinite(truth).any():
            return None
        groups = _groups(panel, origins, horizon, cut)
        test = cls(origins, forecasts, truth, groups, method.surprised(panel, origins))
        if test.best == MODEL:
            return test
        # The user will get that baseline's intervals, so theirs is the coverage to measure.
        given = replace(method, source=test.best).forecasts(panel, origins)
        return replace(test, forecasts=forecasts._replace(low=given.low, high=given.high))

    @cached_property
    def errors(self) -> dict[str, Array]:
        """Scaled, as in the MASE: of the model, and of each baseline."""
        guesses = self.forecasts.prediction, *np.moveaxis(self.forecasts.naive, 2, 0)
        unit = self.forecasts.unit[:, None] + 1e-300
        power = 2 if self.is_squared else 1
        return {
            name: (np.abs(guess - self.truth) / unit) ** power
            for name, guess in zip((MODEL, *BASELINES), guesses)
        }

    @property
    def is_squared(self) -> bool:
        """For slow sellers, whose absolute error would be least for a forecast of 0."""
        return bool((self.forecasts.dispersion > 0).mean() > 0.5)

    def _scored(self, values: Array) -> tuple[Array, Array]:
        """Those of the `values` that have a truth, and the group of each."""
        origin, step = np.nonzero(np.isfinite(self.truth))
        return values[origin, step], self.groups[origin]

    @cached_property
    def mase(self) -> dict[str, Score]:
        """The mean of each of the `errors`, with its interval."""
        return {name: Score.of_loss(*self._scored(errors)) for name, errors in self.errors.items()}

    @cached_property
    def evidence(self) -> float:
        """How many whole horizons were scored, without overlap."""
        horizon = self.truth.shape[1]
        places = self.origins[:, None] + np.arange(1, horizon + 1)
        scored = np.unique(places[np.isfinite(self.truth)])
        return len(scored) / max(horizon, _SHORTEST_HORIZON)

    @property
    def rival(self) -> str:
        """The best baseline."""
        return min(BASELINES, key=lambda name: round(self.mase[name].value, _TIE_DIGITS))

    @cached_property
    def rival_share(self) -> float:
        """What the best baseline should count for. A lead that it owes to one upheaval is none."""
        usual = replace(self, truth=np.where(self.is_surprise, np.nan, self.truth))
        if not usual.evidence:
            return 0.0
        return min(self._share(self.rival), usual._share(self.rival))

    def _share(self, baseline: str) -> float:
        """From 0 to 1: it grows with the baseline's lead, and with the evidence for that."""
        ours = np.nanmean(self.errors[MODEL])
        theirs = np.nanmean(self.errors[baseline])
        lead = np.log((ours + 1e-9) / (theirs + 1e-9)) * np.sqrt(self.evidence) / _SPREAD
        return float(np.tanh(max(lead, 0)) * self.evidence / (self.evidence + _HALF_CREDIBLE))

    @property
    def best(self) -> str:
        """The model, unless a baseline should count for more."""
        return self.rival if self.rival_share > 0.5 else MODEL

    @property
    def has_skill(self) -> bool:
        """Whether the model beats every baseline by more than chance would. Too few horizons for an
        interval can still show a lead that is far beyond their usual spread."""
        return self._is_far_ahead or all(map(self._clearly_beats, BASELINES))

    @property
    def _is_far_ahead(self) -> bool:
        if self.evidence < _FEWEST_FOR_SKILL:
            return False
        ratio = self.mase[self.rival].value / (self.mase[MODEL].value + 1e-9)
        return bool(ratio > np.exp(2 * _SPREAD / self.evidence**0.5))

    def _clearly_beats(self, baseline: str) -> bool:
        gain, groups = self._scored(self.errors[baseline] - self.errors[MODEL])
        if groups.max() == 0:
            return False
        return bool(gain.mean() > half_width((gain - gain.mean()) / len(gain), groups))

    @property
    def is_covered(self) -> Array:
        """1 or 0, and NaN where there is no truth."""
        inside = (self.forecasts.low <= self.truth) & (self.truth <= self.forecasts.high)
        return np.where(np.isnan(self.truth), np.nan, inside)

    @property
    def coverage(self) -> Score | None:
        """None where too little was scored to measure it."""
        covered, groups = self._scored(self.is_covered)
        is_measured = self.evidence >= _FEWEST_FOR_COVERAGE and groups.max() > 0
        return Score.of_share(covered, np.ones(len(covered)), groups) if is_measured else None
