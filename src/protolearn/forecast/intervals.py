"""The intervals of forecasts, and of their totals."""

import numpy as np
import scipy
from scipy.special import stdtrit

from ..engine import Array
from .decomposition import mean_of

COVERAGE = 0.9  # the manual and the report call it "the 90% interval"
# The correlation of errors between the steps of one series, and between two series, which few
# errors cannot overrule.
USUALLY_TOGETHER = 0.5, 0.2

_ENDS = np.array([1 - COVERAGE, 1 + COVERAGE]) / 2
_DEVIATION = 1.2533  # of a normal error, over its mean size
_FEWEST_ERRORS = 20  # one of so many is expected beyond each of the `_ENDS`
_HALF_CREDIBLE = 60  # horizons' worth of values, at which the errors count as much as the law
_WILD = 6.0  # median errors; with little evidence, one jump must not set the width
_FLATTERY = 0.25  # the exponent; it would be a half if nothing were shrunk
_DRIFT = 0.05  # the exponent of the step ahead, by which an uncertain trend widens the law
_USUAL_ERRORS = 0.99  # the quantile; larger errors must not bend the growth with the step ahead
_EVIDENCE_FOR_A_LINE = 20  # in the logs of that growth; with less, a slope would be chance
_EVIDENCE_FOR_A_PARABOLA = 500  # the same for its bend
_LEAST_DISPERSION = 1.01  # a negative binomial count varies more than its mean


def _learned(periods: tuple[int, ...]) -> int:
    """The parameters of a level, a trend and a season."""
    of_season = periods[0] - 1 if periods else 0
    return 2 + of_season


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


def _growth(errors: Array, evidence: float) -> Array:
    """(horizon,): the mean size of the `errors`, as a smooth curve over the step ahead."""
    sizes = np.abs(errors)
    sizes = sizes.clip(max=np.nanquantile(sizes, _USUAL_ERRORS))
    log_sizes = np.log(mean_of(sizes, axis=0) + 1e-9)
    log_steps = np.log(np.arange(1, errors.shape[1] + 1))
    counts = np.isfinite(errors).sum(axis=0)
    if evidence > _EVIDENCE_FOR_A_PARABOLA:
        degree = 2
    elif evidence > _EVIDENCE_FOR_A_LINE:
        degree = 1
    else:
        degree = 0
    degree = min(degree, int(np.count_nonzero(counts)) - 1)
    curve = np.polyfit(log_steps, log_sizes, degree, w=counts**0.5)
    return np.exp(np.polyval(curve, log_steps))


def bounds_of(errors: Array, evidence: float, law: Array) -> Array:
    """(2, horizon): quantiles of the `errors`, which grow smoothly with the step ahead. With little
    `evidence`, they lean on the `law`."""
    is_known = np.isfinite(errors)
    if is_known.sum() < _FEWEST_ERRORS:
        return law
    most = np.nanmedian(np.abs(errors)) * (_WILD + evidence / _HALF_CREDIBLE)
    errors = errors.clip(-most, most)
    growth = _growth(errors, evidence)
    low, high = np.nanquantile(errors / growth, _ENDS)

    # Few errors tell little of their own size, and less of which side the large ones are on.
    trust_in_sides = evidence / (evidence + _HALF_CREDIBLE)
    trust_in_size = np.where(is_known.any(axis=0), evidence / (evidence + _HALF_CREDIBLE / 4), 0)
    widening = 1 + 3 / evidence
    symmetric = max(high, -low) * (1 - trust_in_sides)
    ends = min(low, 0) * trust_in_sides - symmetric, max(high, 0) * trust_in_sides + symmetric
    return trust_in_size * np.outer(ends, growth) * widening + (1 - trust_in_size) * law


def count_ends(mean: Array, dispersion: Array) -> tuple[Array, Array]:
    """Whole numbers, for a negative binomial count with this variance over its mean. Where 0 is
    likely, it is the lower end, and the upper one takes all that may be missed."""
    p = 1 / np.maximum(dispersion, _LEAST_DISPERSION)
    count = scipy.stats.nbinom(np.maximum(mean, 1e-9) * p / (1 - p), p)
    low = count.ppf(_ENDS[0])
    reached = COVERAGE + count.cdf(low - 1)
    high = count.ppf(reached)
    one_less_is_nearer = reached - count.cdf(high - 1) < count.cdf(high) - reached
    high = np.where(one_less_is_nearer, high - 1, high)
    return low, np.maximum(high, np.ceil(mean))


def _correlation(errors: Array, usual: float) -> float:
    """The mean one between the columns, from how much more their sums vary than they do."""
    counts = np.isfinite(errors).sum(axis=1)
    squares = np.nansum(errors**2, axis=1)
    products = (np.nansum(errors, axis=1) ** 2 - squares).sum()
    products_if_equal = (squares * (counts - 1).clip(0)).sum()
    measured = products / products_if_equal if products_if_equal else usual
    rows_with_pairs = (counts > 1).sum()
    credibility = rows_with_pairs / (rows_with_pairs + _FEWEST_ERRORS)
    return float(np.clip(credibility * measured + (1 - credibility) * usual, 0, 1))


def _side_by_side(values: Array, steps: Array) -> Array:
    """A row for each distinct step, with the `values` at that step; padded with NaN."""
    row_of = np.unique(steps, return_inverse=True)[1]
    order = np.argsort(row_of, kind="stable")
    rows = row_of[order]
    columns = np.arange(len(rows)) - np.searchsorted(rows, rows)
    table = np.full((rows.max() + 1, columns.max() + 1), np.nan)
    table[rows, columns] = values[order]
    return table


def correlations(errors: Array, steps: Array) -> tuple[float, float]:
    """As `USUALLY_TOGETHER`, of the scaled (origins, horizon) `errors` from origins at `steps`."""
    if not np.isfinite(errors).any():
        return USUALLY_TOGETHER
    most = _WILD * np.nanmedian(np.abs(errors))
    errors = errors.clip(-most, most)
    of_origins = np.where(np.isfinite(errors).any(axis=1), mean_of(errors), np.nan)
    usually_within, usually_between = USUALLY_TOGETHER
    within = _correlation(errors, usually_within)
    between = _correlation(_side_by_side(of_origins, steps), usually_between)
    return within, between


def summed(widths: Array, correlation: float) -> Array:
    """The width of a sum along the last axis, whose parts have these `widths`."""
    return np.sqrt(
        (1 - correlation) * (widths**2).sum(axis=-1) + correlation * widths.sum(axis=-1) ** 2
    )
