"""From the user's options to the model that is to be fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from sklearn.base import BaseEstimator

from ..classify.decisions import class_index, positive_index
from ..engine import Array
from ..fitting.checks import check_number
from ..fitting.contracts import Intervals, Sets, offers
from ..fitting.inputs import column_index
from ..frames import Coded
from ..frames.spelling import listed
from ..names import CLASSIFIERS, KERNEL_CLASSIFIERS, REGRESSORS
from ..runtime.errors import InputError
from ..shaped.estimator import MOST_ROWS_FOR_LANDMARKS, Shaped
from .dataset import Dataset
from .models import build
from .streaming import check_streams
from .targets import Target
from .validation import Recipe

Costs = tuple[float, float] | Mapping[str, float]


@dataclass(frozen=True)
class Wishes:
    """What the user asks of the model; `fit_study` describes each."""

    model: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    monotone: Mapping[str, int] | None = None
    max_columns: int | None = None
    positive: str | None = None
    sensitivity: float | None = None
    costs: Costs | None = None
    coverage: float | None = None
    seconds: float | None = None  # for each fit
    seed: int = 0


def positive_of(target: Target, y: Array, named: object) -> int | None:
    """Of two classes, the one that is looked for."""
    if named is None and len(target.classes) != 2:
        return None
    if target.is_number:
        raise InputError(f'"{target.name}" is a number, so it has no positive class.')
    return positive_index(target.classes, np.bincount(y, minlength=2), named)  # type: ignore[arg-type]


def _estimator(
    wishes: Wishes, data: Dataset, target: Target, positive: str | None
) -> BaseEstimator:
    if target.is_number and not data.is_dense:
        raise InputError("A number is predicted from a table; for classes, pass --task classes.")
    # Standardising would blow up the rare entries of a table that is mostly zeros.
    some = data.X[:1000].expanded() if isinstance(data.X, Coded) else np.zeros(1)
    scale = bool(np.count_nonzero(some) > 0.1 * some.size)
    name = wishes.model or ("auto" if data.is_dense else "svm")
    choices = REGRESSORS if target.is_number else CLASSIFIERS
    if target.is_number:
        short = {
            "auto": "autolvqregressor",
            "autolvq": "autolvqregressor",
            "rbfnetwork": "rbfnetworkregressor",
        }
        name = short.get(name.lower(), name)
        if name.lower() in map(str.lower, CLASSIFIERS):
            raise InputError(
                f'"{target.name}" is a number, and {name} takes classes. Pass --task classes, or '
                f"choose from: {', '.join(choice.lower() for choice in REGRESSORS)}."
            )
    estimator = build(
        name, choices, wishes.settings, random_state=wishes.seed, scale=scale, positive=positive
    )
    if isinstance(estimator, Shaped) and data.is_sample and data.total > MOST_ROWS_FOR_LANDMARKS:
        estimator.set_params(max_landmarks=0)  # as the model of all rows will have none
    kind = type(estimator).__name__
    if not data.is_dense and kind not in KERNEL_CLASSIFIERS:
        takers = ", ".join(choice.lower() for choice in KERNEL_CLASSIFIERS)
        raise InputError(f"{kind} takes no sequences or svmlight files; these do: {takers}.")
    for setting, value in (
        ("monotone", wishes.monotone),
        ("max_columns", wishes.max_columns),
        ("time_limit", wishes.seconds),
    ):
        if value is not None and setting not in estimator.get_params():
            raise InputError(f"--{setting.replace('_', '-')} is for the default model, not {kind}.")
        if value is not None:
            estimator.set_params(**{setting: value})
    for column in wishes.monotone or ():
        column_index(data.schema.columns, column)
    if wishes.coverage and not (offers(estimator, Sets) or offers(estimator, Intervals)):
        raise InputError(f"{kind} gives no intervals; --coverage needs the default model.")
    check_streams(estimator, data)
    return estimator


def _costs(costs: Costs, target: Target, positive: int) -> tuple[float, float]:
    if not isinstance(costs, Mapping):
        return costs
    by_class = {class_index(target.classes, label): cost for label, cost in costs.items()}
    return by_class.get(positive, 1.0), by_class.get(1 - positive, 1.0)


def recipe_of(wishes: Wishes, data: Dataset, target: Target, positive: int | None) -> Recipe:
    for name, share in (("sensitivity", wishes.sensitivity), ("coverage", wishes.coverage)):
        if share is not None:
            check_number(f"--{name}", share, 0, 1, strict=True)
    if wishes.sensitivity and wishes.costs:
        raise InputError("Give either --sensitivity or --costs, to choose the threshold by.")
    if positive is None:
        if wishes.sensitivity or wishes.costs:
            found = "a number" if target.is_number else listed(target.classes.tolist(), 20)
            raise InputError(f'A threshold needs two classes, but "{target.name}" has {found}.')
        return Recipe(
            _estimator(wishes, data, target, None), target, needs_sets=bool(wishes.coverage)
        )
    label = str(target.classes[positive])
    costs = None if wishes.costs is None else _costs(wishes.costs, target, positive)
    estimator = _estimator(wishes, data, target, label)
    return Recipe(estimator, target, label, wishes.sensitivity, costs, bool(wishes.coverage))
