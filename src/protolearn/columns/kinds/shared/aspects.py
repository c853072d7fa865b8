"""The ways in which a column can be varied, to see how a model's answer follows."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ....engine import Array

# Enough for a smooth curve; closer in the tails, where the values lie further apart.
_QUANTILES = np.r_[0.01, 0.03, np.linspace(0.06, 0.94, 13), 0.97, 0.99]
MOST_TRIED = 200  # levels or words, the commonest first; each costs a prediction of some rows


class Aspect(NamedTuple):
    """One such way: a column's own value, or a part of it such as the weekday.

    Attributes
    ----------
    name : str
        Empty for the column's own value.
    values : ndarray
        Those that are tried.
    put : callable
        Writes one of them into some coded rows, in place.
    sample : ndarray
        The rows' own values, if these lie on a scale; otherwise the share of each of `values`.
    written : callable, optional
        Gives a value in words, where it is no plain number.
    is_scale : bool
        Whether the values have an order.
    others : int
        How many further values the rows have.
    """

    name: str
    values: Array
    put: Callable[[Array, float], None]
    sample: Array
    written: Callable[[float], str] | None = None
    is_scale: bool = True
    others: int = 0


def put_cell(at: int, X: Array, value: float) -> None:
    X[:, at] = value


def spread_over(values: Array) -> Array:
    """A few of `values` that span most of them."""
    distinct = np.unique(values)
    if len(distinct) <= len(_QUANTILES):
        return distinct
    return np.unique(np.quantile(values, _QUANTILES, method="nearest"))


def of_scale(at: int, cells: Array, written: Callable[[float], str] | None = None) -> Aspect:
    """For the column `at`, from its `cells` that are no gap."""
    return Aspect("", spread_over(cells), partial(put_cell, at), cells, written)


def of_choices(
    name: str, shares: Array, put: Callable[[Array, float], None], written: Callable[[float], str]
) -> Aspect:
    """For values without an order, which are numbered as their `shares` of the rows are."""
    count = int(np.count_nonzero(shares))
    tried = np.sort(np.argsort(-shares, kind="stable")[: min(count, MOST_TRIED)])
    return Aspect(
        name, tried, put, shares[tried], written, is_scale=False, others=count - len(tried)
    )
