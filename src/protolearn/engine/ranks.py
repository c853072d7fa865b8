"""Ranks. `scipy.stats` has them too, but takes longer to import than a small table does to fit."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import Array


def ranks_of(
    values: ArrayLike, ties: Literal["mean", "min", "max"] = "mean", axis: int = 0
) -> Array:
    """From 1 up, along an `axis`. Equal values share the mean, least or greatest of their ranks,
    and a gap stays one."""
    values = np.moveaxis(np.asarray(values), axis, -1)
    order = np.argsort(values, axis=-1)  # gaps come last
    ordered, count = np.take_along_axis(values, order, axis=-1), values.shape[-1]
    is_first = np.ones(ordered.shape, bool)
    is_first[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts = np.flatnonzero(is_first)
    sizes = np.diff(starts, append=ordered.size)
    share_of_ties = {"min": 0.0, "mean": 0.5, "max": 1.0}[ties]
    shared = (starts % max(count, 1) + 1 + share_of_ties * (sizes - 1)).repeat(sizes)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, shared.reshape(ordered.shape), axis=-1)
    ranks[values != values] = np.nan
    return np.moveaxis(ranks, -1, axis)
