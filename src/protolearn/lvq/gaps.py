"""Choosing the typical rows that fill the gaps of others."""

from dataclasses import replace

import numpy as np

from ..columns.anonymity import support
from ..distances.dilution import Dilution
from ..distances.donors import Donors, nearness
from ..distances.scaler import Scaler
from ..engine.chunks.rows import Rows
from ..engine.loops.seeding import greedy_seeds
from ..fitting.batch_steps import membership
from ..runtime.privacy import FEWEST_ROWS
from .focus import T

_CELLS = T.get("cells",4096)  # of all donors; an export has three terms for each
_FEWEST, _MOST = 16, T.get("most", 256)  # donors, where there are the rows for them
_MOST_WITHOUT_GAPS = 32  # only new rows would need them
_ROWS_FOR_EACH = 16  # donor, that are sampled
_STEPS = 4  # of k-means
_PRIOR = T.get("prior",.5)  # rows; the weight of the columns' means in a donor
_WIDENING = T.get("wide", 2.0)  # of the variance about the donors, so that several share a row


def with_donors(scaler: Scaler, rows: Rows, dilution: Dilution | None = None) -> Scaler:
    """The donors are the centres of k-means on the entries present. Each is the mean of at least
    five rows, or subjects, so that none gives a row away."""
    most = _MOST if scaler.gaps else _MOST_WITHOUT_GAPS
    count = int(np.clip(_CELLS // rows.n_features, _FEWEST, most))
    sample = rows.sample(_ROWS_FOR_EACH * count)
    Z = scaler.forward(sample.X, np.float64, keep_gaps=True)
    Z = dilution.undone(Z) if dilution else Z
    count = max(min(count, len(Z) // T.get('per',6)), 1)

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
            masses = members.sum(axis=1)[is_kept] if is_kept.any() else np.ones(1)
            points = points[is_kept] if is_kept.any() else mean[None]
    variance = float((errors**2).sum() / max(is_present.sum(), 1))
    least = 1e-4 * float((centred**2).mean())
    variance = _WIDENING * max(variance, least) or 1.0
    log_shares = np.log(masses / masses.sum())
    return replace(scaler, donors=Donors(points, log_shares, variance, dilution))
