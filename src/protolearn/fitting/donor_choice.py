"""Choosing the typical rows that fill the gaps of others."""

from dataclasses import replace

import numpy as np

from ..columns.kinds.shared.anonymity import support
from ..distances.dilution import Dilution
from ..distances.donors import Donors, nearness
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.seeding import greedy_seeds
from ..runtime.privacy import FEWEST_ROWS
from .batch_steps import membership

_DONORS_FOR_A_PERCENT = 10  # of the cells that are gaps; the more gaps, the more their fill matters
_FEWEST = 32  # a table without gaps gets some too, as new rows may have them
_MOST = 256  # each row with a gap is compared with all of them
_MOST_CELLS = 2**14  # of all donors, since an export has three terms for each
_ON_WIDE_ROWS = 16  # donors, even if they have more cells than that
_MEASURED = 1024  # rows; enough for the share of gaps
_ROWS_FOR_EACH = 16  # donor are sampled, so that most donors have well over the five they need
_STEPS = 4  # of k-means; the donors need only cover the rows, not converge
_PRIOR = 0.25  # rows; the weight of the columns' means, for a donor whose rows all lack a column
_MOST_RELATED = 200  # columns, for which slopes are kept; they grow with the square
_RIDGE = 0.1  # of a column's variance, so that columns which say the same share their slopes
_RIDGE_FOR_A_COLUMN = 3.0  # over the rows, is added for each: many columns fit few rows by chance
_LEAST_PRESENT = 0.3  # a column with fewer entries gets smaller slopes, as they rest on little
_WIDENING = 2.5  # of the variance about the donors, so that several share a row
_LEAST_VARIANCE = 1e-4  # as a share of the whole, for rows that lie right on their donors


def _donors_for(rows: Rows, scaler: Scaler) -> int:
    is_gap = np.isnan(rows.sample(_MEASURED).X) & (scaler.gain > 0)
    return int(np.clip(100 * is_gap.mean() * _DONORS_FOR_A_PERCENT, _FEWEST, _MOST))


def with_donors(scaler: Scaler, rows: Rows, dilution: Dilution | None = None) -> Scaler:
    """The donors are the centres of k-means on the entries present. Each is the mean of at least
    five rows, or subjects, so that none gives a row away."""
    wanted = _donors_for(rows, scaler)
    count = min(wanted, max(_MOST_CELLS // rows.n_features, _ON_WIDE_ROWS))
    sample = rows.sample(_ROWS_FOR_EACH * count)
    Z = scaler.forward(sample.X, np.float64, keep_gaps=True)
    if dilution:
        Z = dilution.undone(Z)
    count = max(min(count, len(Z) // (FEWEST_ROWS + 1)), 1)
    donors = replace(_clustered(Z, sample, count), dilution=dilution)
    if wanted > _FEWEST and rows.n_features <= _MOST_RELATED:
        donors = replace(donors, slopes=_slopes(Z - donors.guesses(Z)))
    return replace(scaler, donors=donors)


def _clustered(Z: Array, sample: Rows, count: int) -> Donors:
    """Up to `count` donors for `Z`, which is the `sample` scaled and with its gaps."""

    is_present = ~np.isnan(Z)
    weight = sample.weight / sample.weight.mean()
    mean = weight @ np.nan_to_num(Z) / np.maximum(weight @ is_present, 1e-300)
    centred = np.where(is_present, Z - mean, 0)
    points = mean + centred[greedy_seeds(centred, weight, count, np.random.default_rng(0))]
    for step in range(_STEPS + 1):
        owners = nearness(Z, points).argmax(axis=1)
        members = membership(owners, weight, len(points)).T
        points = mean + (members @ centred) / (members @ is_present + _PRIOR)
        if step >= _STEPS - 1:  # the rows of a donor that is too small go to the others
            is_kept = support(owners, sample.groups, len(points)) >= FEWEST_ROWS
            errors = np.where(is_present, Z - points[owners], 0)
            if is_kept.any():
                points, masses = points[is_kept], members.sum(axis=1)[is_kept]
            else:
                points, masses = mean[None], np.ones(1)
    variance = float((errors**2).sum() / max(is_present.sum(), 1))
    variance = max(variance, _LEAST_VARIANCE * float((centred**2).mean()))
    log_shares = np.log(masses / masses.sum())
    return Donors(points, log_shares, _WIDENING * variance if variance else 1.0)


def _slopes(departures: Array) -> Array:
    """The ridge regression of each column on the others, where a gap among those counts as 0. All
    of them follow from one inverse."""
    is_present = ~np.isnan(departures)
    filled = np.nan_to_num(departures)
    products = filled.T @ filled / len(filled)
    ridge = (_RIDGE + _RIDGE_FOR_A_COLUMN * len(products) / len(filled)) * products.diagonal()
    precision = np.linalg.inv(products + np.diag(ridge + 1e-6 * ridge.mean() + 1e-100))
    slopes = -precision / precision.diagonal() / is_present.mean(axis=0).clip(_LEAST_PRESENT)
    np.fill_diagonal(slopes, 0)
    return slopes
