"""The intervals of forecasts, and of their totals."""

import numpy as np
import scipy
from scipy.special import stdtrit

from ..engine import Array
from .decomposition import mean_of

COVERAGE = 0.9
# The correlation of errors between the steps of one series, and between two series, which few
# errors cannot overrule.
USUALLY_TOGETHER = 0.5, 0.2

_ENDS = np.array([1 - COVERAGE, 1 + COVERAGE]) / 2
_DEVIATION = 1.2533  # of a normal error, over its mean size
_FEWEST_ERRORS = 20
_HALF_CREDIBLE = 60  # horizons' worth of values, at which the errors count as much as the law
_WILD = 6.0  # median errors; with little evidence, one jump must not set the width
_FLATTERY = 0.25  # the exponent; it would be a half if nothing were shrunk
_DRIFT = 0.05  # the exponent of the step ahead, by which an uncertain trend widens the law


def _learned(periods: tuple[int, ...]) -> int:
    """The parameters of a level, a trend and a season."""
    return 2 + (periods[0] - 1 if periods else 0)


def flattery(values: int, periods: tuple[int, ...]) -> float:
    """How many times larger new errors are than those within a series of so many `values`."""
    learned = _learned(periods)
    return ((values + learned) / max(values - learned, 2)) ** _FLATTERY


def by_law(values: int, periods: tuple[int, ...], horizon: int) -> Array:
    """(2, horizon): the ends for normal errors, in steps of a situation's scale, after a past of so
    many `values`."""
    freedom = max(values - _learned(periods), 2)
    ends = stdtrit(freedom, _ENDS) * _DEVIATION * flattery(values, periods)
    return np.outer(ends, np.arange(1, horizon + 1) ** _DRIFT)


def bounds_of(errors: Array, evidence: float, law: Array) -> Array:
    """(2, horizon): quantiles of the `errors`, which grow smoothly with the step ahead. With little
    `evidence`, they lean on the `law`."""
    is_known, logs = np.isfinite(errors), np.log(np.arange(1, errors.shape[1] + 1))
    if is_known.sum() < _FEWEST_ERRORS:
        return law
    most = np.nanmedian(np.abs(errors)) * (_WILD + evidence / _HALF_CREDIBLE)
    errors = errors.clip(-most, most)
    sizes = np.abs(errors).clip(max=np.nanquantile(np.abs(errors), 0.99))
    counts, sizes = is_known.sum(axis=0), np.log(mean_of(sizes, axis=0) + 1e-9)
    degree = min(int(evidence > 20) + int(evidence > 500), int((counts > 0).sum()) - 1)
    growth = np.exp(np.polyval(np.polyfit(logs, sizes, degree, w=counts**0.5), logs))
    low, high = np.nanquantile(errors / growth, _ENDS)
    # Few errors tell little of their own size, and less of which side the large ones are on.
    credibility = evidence / (evidence + _HALF_CREDIBLE)
    half = max(high, -low) * (1 - credibility)
    measured = np.outer(
        [min(low, 0) * credibility - half, max(high, 0) * credibility + half], growth
    )
    shares = evidence / (evidence + _HALF_CREDIBLE / 4) * is_known.any(axis=0)
    return shares * measured * (1 + 3 / evidence) + (1 - shares) * law


def count_ends(mean: Array, dispersion: Array) -> tuple[Array, Array]:
    """Whole numbers, for a negative binomial count with this variance over its mean. Where 0 is
    likely, it is the lower end, and the upper one takes all that may be missed."""
    p = 1 / np.maximum(dispersion, 1.01)
    count = scipy.stats.nbinom(np.maximum(mean, 1e-9) * p / (1 - p), p)
    low = count.ppf(_ENDS[0])
    reached = COVERAGE + count.cdf(low - 1)
    high = count.ppf(reached)
    is_nearer = reached - count.cdf(high - 1) < count.cdf(high) - reached
    return low, np.maximum(high - is_nearer, np.ceil(mean))


def _correlation(errors: Array, usual: float) -> float:
    """The mean one between the columns, from how much more their sums vary than they do."""
    counts, squares = np.isfinite(errors).sum(axis=1), np.nansum(errors**2, axis=1)
    pairs = (squares * (counts - 1).clip(0)).sum()
    measured = (np.nansum(errors, axis=1) ** 2 - squares).sum() / pairs if pairs else usual
    credibility = (counts > 1).sum() / ((counts > 1).sum() + _FEWEST_ERRORS)
    return float(np.clip(credibility * measured + (1 - credibility) * usual, 0, 1))


def correlations(errors: Array, steps: Array) -> tuple[float, float]:
    """As `USUALLY_TOGETHER`, of the scaled (origins, horizon) `errors` from origins at `steps`."""
    if not np.isfinite(errors).any():
        return USUALLY_TOGETHER
    most = _WILD * np.nanmedian(np.abs(errors))
    errors, index = errors.clip(-most, most), np.unique(steps, return_inverse=True)[1]
    order = np.argsort(index, kind="stable")
    places = np.arange(len(order)) - np.searchsorted(index[order], index[order])
    by_step = np.full((index.max() + 1, places.max() + 1), np.nan)
    by_step[index[order], places] = np.where(
        np.isfinite(errors).any(axis=1), mean_of(errors), np.nan
    )[order]
    return _correlation(errors, USUALLY_TOGETHER[0]), _correlation(by_step, USUALLY_TOGETHER[1])


def summed(widths: Array, correlation: float) -> Array:
    """The width of a sum along the last axis, whose parts have these `widths`."""
    return np.sqrt(
        (1 - correlation) * (widths**2).sum(axis=-1) + correlation * widths.sum(axis=-1) ** 2
    )
