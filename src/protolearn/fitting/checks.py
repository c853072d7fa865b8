"""Checks that every estimator makes on its settings and weights."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_random_state

from ..engine import Array
from ..engine.chunks.threads import single_threaded_blas
from ..engine.thinning import thinning
from ..runtime.errors import InputError
from ..runtime.notebook import showing_progress

Label = str | int | float | bool
Seed = int | np.random.Generator | np.random.RandomState | None

_SYMMETRY_ROWS = 512  # a matrix that is not symmetric shows it in a few rows; more only cost time
_LARGEST_UNIT = 10  # whole weights that are all above this are a survey's, not counts of rows


def check_dissimilarities(D: Array) -> None:
    if D.shape[0] != D.shape[1]:
        raise InputError(f"A precomputed matrix must be square, not of shape {D.shape}.")
    if not D.min() >= 0:
        raise InputError("Negative values in data, or gaps: dissimilarities must be at least 0.")
    if D.diagonal().max() > 1e-6 * D.max():
        raise InputError("The diagonal must be 0: this looks like similarities, not distances.")
    checked = thinning(len(D), _SYMMETRY_ROWS)
    if not np.allclose(D[checked], D[:, checked].T, rtol=1e-4, atol=1e-6 * D.max()):
        raise InputError("The matrix is not symmetric; pass (D + D.T) / 2.")


@contextmanager
def fitting(estimator: object) -> Iterator[None]:
    """For the whole of a `fit`. If that fails, the estimator is as it was before."""
    before = dict(vars(estimator))
    try:
        with single_threaded_blas(), showing_progress():
            yield
    except BaseException:
        vars(estimator).clear()
        vars(estimator).update(before)
        raise


def check_weights(sample_weight: ArrayLike | None, n: int) -> Array:
    """One float64 weight for each row."""
    if sample_weight is None:
        return np.broadcast_to(1.0, n)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n, sample_weight)
    weight = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weight.shape != (n,):
        raise InputError(f"sample_weight has shape {weight.shape}, but there are {n} rows.")
    if weight.min() < 0 or not weight.any():
        raise InputError("Sample weights must not be negative, and not all zero.")
    return weight


def as_counts(weight: Array) -> Array:
    """Weights as the number of rows that each stands for, which is what penalties weigh against.

    Whole weights are that already. Any others say only how the rows compare, and get a mean of 1.
    """
    is_one_value = weight.strides[0] == 0  # as `check_weights` gives where there are none
    if is_one_value and weight[0] == 1:
        return weight
    positive = weight[weight > 0]
    are_counts = positive.min() <= _LARGEST_UNIT and not (positive % 1).any()
    return weight if are_counts else weight / positive.mean()


def generator(random_state: Seed) -> np.random.Generator:
    """A generator from anything that scikit-learn takes as `random_state`."""
    if isinstance(random_state, np.random.Generator | Integral):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not (isinstance(value, str | None) and value in choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_number(
    name: str, value: object, low: float = 0.0, high: float = np.inf, strict: bool = False
) -> None:
    """`value` is a finite number from `low` to `high`; `strict` excludes those two."""
    number = float(value) if isinstance(value, Real) else np.nan
    is_within = low < number < high if strict else low <= number <= high
    if np.isfinite(number) and is_within:
        return
    above, below = ("above", "below") if strict else ("at least", "at most")
    span = f"{above} {low:g}"
    if high < np.inf:
        span += f" and {below} {high:g}"
    raise InputError(f"{name} must be a number {span}, not {value!r}.")
