"""Weights that a row has for its class: by `class_weight`, or to reach a prevalence."""

from collections.abc import Mapping

import numpy as np

from ..engine import Array
from ..runtime.errors import InputError
from .checks import Label, check_number
from .labels import class_index

ClassWeight = Mapping[Label, float] | str | None


def class_factors(class_weight: ClassWeight, classes: Array, totals: Array) -> Array:
    """The weight of each class's rows, where the classes have these `totals` of weight."""
    factors = np.ones(len(classes))
    if isinstance(class_weight, Mapping):
        for label, factor in class_weight.items():
            check_number("A class_weight", factor, strict=True)
            factors[class_index(classes, label)] = factor
    elif class_weight == "balanced":
        factors = totals.sum() / (len(classes) * np.where(totals > 0, totals, np.inf))
    elif class_weight is not None:
        raise InputError(f'class_weight must be None, "balanced" or a dict, not {class_weight!r}.')
    return factors


def at_prevalence(weight: Array, is_positive: Array, prevalence: float) -> Array:
    """The weights, scaled so that the positive rows have this share of them."""
    wanted = np.where(is_positive, prevalence, 1 - prevalence)
    sampled = np.where(is_positive, weight @ is_positive, weight @ ~is_positive) / weight.sum()
    return np.divide(weight * wanted, sampled, out=np.zeros(len(weight)), where=sampled > 0)
