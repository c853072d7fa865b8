"""What recurs in series, as it was known at some origins: seasons, and the effects of columns.

Each row of every array here is one origin: its past ends in the last column, and is NaN before
the series began. `z` is a past on the scale that `on_its_scale` gives.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from ..engine import Array

# What a cycle counts for beside the next one, in a season that changes slowly and in one that
# changes fast. From 0.6 to 0.8 for the first, the errors on competition series are about the same.
FADINGS = 0.75, 0.4
_SHORT_FADINGS = 0.95, 0.8  # the same for the week, and for a shorter season, whose cycles are many
_WEEK = 7
_SMOOTH_FROM = 50  # steps; neighbours in so long a season are alike, and are averaged
_SMOOTH_FIRST_BELOW = 60  # steps; so a year's weeks are averaged, but not a day's quarter hours
_BEYOND_CHANCE = 2.0  # the squared standard errors that a column's effect must have
_RIDGE = 1e-3  # of each column's own size, so that columns that go together can be solved for


def mean_of(cells: Array, weights: Array | float = 1.0, axis: int = 1) -> Array:
    """Without the gaps; 0 where there is nothing else."""
    is_known = np.isfinite(cells)
    weights = is_known * weights
    return (np.where(is_known, cells, 0) * weights).sum(axis) / (weights.sum(axis) + 1e-300)


def on_its_scale(past: Array) -> tuple[Array, Array]:
    """Logs, for a series that is always above 0: its season grows with it. And which those are."""
    is_log = np.nanmin(past, axis=1, keepdims=True) > 0
    return np.where(is_log, np.log(np.where(is_log, past, 1)), past), is_log


def _moving_mean(z: Array, period: int) -> Array:
    """Centred, over one period. Over the latest half period, it goes on as it last did."""
    half = period // 2
    count = z.shape[1]
    means = np.full(z.shape, np.nan)
    if count <= 2 * half:
        return means
    sums = np.cumsum(np.pad(np.nan_to_num(z), [(0, 0), (1, 0)]), axis=1)
    windows = sums[:, 2 * half + 1 :] - sums[:, : count - 2 * half]
    ends = z[:, : count - 2 * half] + z[:, 2 * half :]  # NaN where the series has not begun
    excess = 0.5 if period % 2 == 0 else 0.0  # an even period has half of each end
    means[:, half : count - half] = (windows - ends * excess) / period

    last = count - half - 1
    slope = np.nan_to_num(means[:, last] - means[:, max(last - period, 0)]) / period
    means[:, last + 1 :] = means[:, last, None] + slope[:, None] * np.arange(1, half + 1)
    return means


def _smoothing_width(periods: Sequence[int], k: int) -> int:
    """Over how many neighbours the season `k` is averaged. One that is a whole number of the
    season before it, as a week is of days, keeps its sharp edges."""
    period = periods[k]
    is_smooth = period < _SMOOTH_FIRST_BELOW if k == 0 else period % periods[k - 1] > 0
    if period < _SMOOTH_FROM or not is_smooth:
        return 1
    if period <= 2 * _SMOOTH_FROM:
        return 3
    return period // 25 * 2 + 1  # odd, and about a month of a year


def _indices(deviations: Array, period: int, fading: float, width: int) -> Array:
    """(origins, period), from the step after the origin on; shrunk by how much is chance."""
    lacking = -deviations.shape[1] % period
    padded = np.pad(deviations, [(0, 0), (lacking, 0)], constant_values=np.nan)
    cycles = padded.reshape(len(padded), -1, period)
    weights = np.isfinite(cycles) * fading ** np.arange(cycles.shape[1])[::-1, None]
    means = mean_of(cycles, weights)

    # The variance that those means would have if there were no season.
    squares = np.nansum((cycles - mean_of(cycles)[:, None]) ** 2, axis=(1, 2))
    freedom = np.isfinite(padded).sum(axis=1) - np.isfinite(cycles).any(axis=1).sum(axis=1)
    kept_variance = (weights**2).sum(axis=1) / (weights.sum(axis=1) ** 2 + 1e-300)
    chance = squares / freedom.clip(1) * kept_variance.mean(axis=1)
    if width > 1:
        means = scipy.ndimage.uniform_filter1d(means, width, mode="wrap")
        chance = chance / width**0.5

    means -= means.mean(axis=1, keepdims=True)
    credibility = (1 - chance / (means.var(axis=1, ddof=1) + 1e-300)).clip(0)
    credibility[freedom < period / 2] = 0
    return means * credibility[:, None]


def seasons_of(
    z: Array,
    is_known: Array,
    periods: Sequence[int],
    horizon: int,
    fadings: tuple[float, float] = FADINGS,
) -> Array:
    """(2, origins, past and future): the season as it changes slowly, and fast."""
    count = z.shape[1]
    seasons = np.zeros((2, len(z), count + horizon))
    for k, period in enumerate(periods):
        rest = z - seasons[0, :, :count]
        deviations = np.where(is_known, rest - _moving_mean(rest, period), np.nan)
        is_short = k < len(periods) - 1 or period == _WEEK
        for season, fading in zip(seasons, _SHORT_FADINGS if is_short else fadings):
            indices = _indices(deviations, period, fading, _smoothing_width(periods, k))
            season += indices[:, np.arange(-count, horizon) % period]
    return seasons


def effects_of(z: Array, columns: Array, periods: Sequence[int]) -> Array:
    """(origins, past and future): what the `columns`, of that shape and one axis more, add.

    Changes are regressed on changes, over a season if there are several, so that no trend or season
    passes for one.
    """
    n_columns = columns.shape[2]
    if not n_columns:
        return np.zeros(columns.shape[:2])
    count = z.shape[1]
    lag = periods[0] if periods and count > 3 * periods[0] else 1
    centred = np.nan_to_num(columns - mean_of(columns[:, :count])[:, None])
    changes = z[:, lag:] - z[:, :-lag]
    is_known = np.isfinite(changes)

    # For each origin, the least squares of A slopes = b.
    A = (centred[:, lag:count] - centred[:, : count - lag]) * is_known[..., None]
    b = np.nan_to_num(changes - mean_of(changes)[:, None])
    gram = A.swapaxes(1, 2) @ A
    sizes = np.einsum("ojj->oj", gram)
    ridge = np.where(sizes == 0, 1, _RIDGE * sizes)
    inverse = np.linalg.inv(gram + np.eye(n_columns) * ridge[:, None])
    slopes = inverse @ (A.swapaxes(1, 2) @ b[..., None])

    fitted = A @ slopes
    explained = (fitted**2).sum(axis=(1, 2))
    n_changes = is_known.sum(axis=1)
    noise = ((b - fitted[..., 0]) ** 2).sum(axis=1) / (n_changes - n_columns).clip(1)
    credibility = (1 - _BEYOND_CHANCE * n_columns * noise / (explained + 1e-300)).clip(0)
    credibility[n_changes <= 2 * n_columns + 2] = 0
    return (centred @ slopes)[..., 0] * credibility[:, None]
