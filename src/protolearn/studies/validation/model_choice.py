"""From the user's options to the model that is to be fitted."""

from collections.abc import Mapping

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from ...auto.default_model import DefaultModel
from ...auto.learning import MOST_ROWS_FOR_LANDMARKS
from ...classify.lmnn import LMNN
from ...classify.neighbours import KNeighborsClassifier
from ...fitting.checks import check_number
from ...fitting.contracts import Intervals, Sets, offers
from ...fitting.inputs import column_index
from ...fitting.labels import class_index
from ...kernels.base import KernelClassifier
from ...names import CLASSIFIERS, KERNEL_CLASSIFIERS, SCALES
from ...runtime.errors import InputError
from ...runtime.wording import listed
from ...store.codec import can_store
from ...targets.target import Target
from ..data.dataset import Dataset
from ..data.streaming import check_streams
from ..estimators import build
from ..fit_options import Costs, FitOptions
from .recipe import Recipe

_COMPARE_ROWS = KNeighborsClassifier, KernelClassifier
_LOOKED_AT = 1000  # rows; enough to show whether a table is mostly zeros
_SPARSE = 0.1  # of its cells at most are not 0, in such a table


def _given(
    model: BaseEstimator, settings: Mapping[str, object], target: Target, positive: str | None
) -> BaseEstimator:
    """A copy of the user's own estimator, which is told what the target needs."""
    if not can_store(model) or is_classifier(model) != bool(len(target.classes)):
        raise InputError(
            f'"{target.name}" is {target.description}, which {type(model).__name__} does not '
            "predict as one of protolearn's estimators."
        )
    unset = {name for name, value in model.get_params().items() if value is None}
    needed = {"positive": positive, **target.settings}
    filled = {name: value for name, value in needed.items() if name in unset}
    return clone(model).set_params(**filled | dict(settings))


def _make_anonymous(estimator: BaseEstimator, data: Dataset) -> None:
    if "anonymous" in estimator.get_params():
        estimator.set_params(anonymous=True)
    elif isinstance(estimator, KNeighborsClassifier | LMNN | KernelClassifier):
        raise InputError(f"{type(estimator).__name__} keeps rows, so it cannot be --anonymous.")
    elif data.source.streams:
        raise InputError("With --stream, only the default model can be --anonymous.")


def _usual_scale(estimator: BaseEstimator, data: Dataset) -> bool | str:
    """The `scale` of a model that is given by its name."""
    # A logarithm for only some of the channels or pixels would bend a curve or a picture.
    scale: bool | str = True if data.positions is not None or data.canvas else "even"
    if isinstance(estimator, LMNN) or not isinstance(estimator, _COMPARE_ROWS):
        return scale
    # Standardising would blow up the rare entries of a table that is mostly zeros.
    cells = data.coded[:_LOOKED_AT].expanded()
    if np.count_nonzero(cells) <= _SPARSE * cells.size:
        return False
    return True if isinstance(estimator, KernelClassifier) else scale


def _name_for(target: Target, name: str) -> str:
    """Of the estimator, where the user's `name` stands for a family of several."""
    if target.models is CLASSIFIERS:
        return name
    of_family = {
        "auto": target.default_model,
        "autolvq": target.default_model,
        "rbfnetwork": "rbfnetworkregressor",
    }
    name = of_family.get(name.lower(), name)
    if name.lower() in map(str.lower, CLASSIFIERS):
        raise InputError(
            f'"{target.name}" is {target.description.partition(",")[0]}, and {name} takes '
            f"classes. Pass --task classes, or choose from: "
            f"{', '.join(map(str.lower, target.models))}."
        )
    return name


def _chosen(
    options: FitOptions, data: Dataset, target: Target, positive: str | None
) -> BaseEstimator:
    """The user's own estimator, the one that the user names, or the usual one for the data."""
    has_columns = data.inputs.has_columns
    if not (len(target.classes) or has_columns):
        raise InputError("A number is predicted from a table; for classes, pass --task classes.")
    model = options.model
    if model is None:
        model = "auto" if has_columns else "svm"
    of_kernel = data.inputs.kernel_settings
    if not isinstance(model, str):
        implied = of_kernel if isinstance(model, KernelClassifier) else {}
        return _given(model, {**implied, **options.settings}, target, positive)
    defaults = {"random_state": options.seed, "positive": positive, **target.settings, **of_kernel}
    estimator = build(_name_for(target, model), target.models, options.settings, **defaults)
    if "scale" in estimator.get_params() and "scale" not in options.settings:
        estimator.set_params(scale=_usual_scale(estimator, data))
    return estimator


def _check_takes_rows(estimator: BaseEstimator, options: FitOptions, data: Dataset) -> None:
    kind = type(estimator).__name__
    if (options.weight or options.prevalence) and not has_fit_parameter(estimator, "sample_weight"):
        option = "--weight" if options.weight else "--prevalence"
        raise InputError(f"{kind} takes no weights, which {option} needs; choose another --model.")
    if data.inputs.needs_kernel and not isinstance(estimator, KernelClassifier):
        takers = ", ".join(choice.lower() for choice in KERNEL_CLASSIFIERS)
        raise InputError(f"{kind} takes no {data.inputs.title}; these do: {takers}.")


def _set_options(estimator: BaseEstimator, options: FitOptions) -> None:
    """Those that are settings of some estimators only."""
    kind = type(estimator).__name__
    of_default_model = {
        "form": options.form,
        "monotone": options.monotone,
        "max_columns": options.max_columns,
        "time_limit": options.seconds_for_each_fit,
    }
    for setting, value in of_default_model.items():
        if value is None:
            continue
        if setting not in estimator.get_params():
            raise InputError(f"--{setting.replace('_', '-')} is for the default model, not {kind}.")
        estimator.set_params(**{setting: value})
    if options.scale is not None:
        if "scale" not in estimator.get_params():
            raise InputError(f"{kind} finds its own scale for each column, so leave out --scale.")
        estimator.set_params(scale=SCALES[options.scale])


def _estimator(
    options: FitOptions, data: Dataset, target: Target, positive: str | None
) -> BaseEstimator:
    estimator = _chosen(options, data, target, positive)
    if data.source.anonymous:
        _make_anonymous(estimator, data)
    _check_takes_rows(estimator, options, data)
    is_of_many_rows = data.is_sample and data.total > MOST_ROWS_FOR_LANDMARKS
    if is_of_many_rows and isinstance(estimator, DefaultModel):
        estimator.set_params(max_landmarks=0)  # as the model of all rows will have none
    _set_options(estimator, options)
    for column in options.monotone or ():
        column_index(data.schema.columns, column)  # refuses a name that is no feature's
    if options.coverage and not (offers(estimator, Sets) or offers(estimator, Intervals)):
        kind = type(estimator).__name__
        raise InputError(f"{kind} gives no sets or intervals, so leave out --coverage.")
    check_streams(estimator, data)
    return estimator


def _costs(costs: Costs, target: Target, positive: int) -> tuple[float, float]:
    if not isinstance(costs, Mapping):
        return costs
    by_class = {class_index(target.classes, label): cost for label, cost in costs.items()}
    return by_class.get(positive, 1.0), by_class.get(1 - positive, 1.0)


def recipe_of(options: FitOptions, data: Dataset, target: Target, positive: int | None) -> Recipe:
    for name, share in (("sensitivity", options.sensitivity), ("coverage", options.coverage)):
        if share is not None:
            check_number(f"--{name}", share, 0, 1, strict=True)
    if options.sensitivity and options.costs:
        raise InputError("Give either --sensitivity or --costs, to choose the threshold by.")
    if positive is None:
        if options.sensitivity or options.costs:
            classes = listed(target.classes.tolist(), 20) or "none"
            raise InputError(f'A threshold needs two classes, but "{target.name}" has {classes}.')
        return Recipe(
            _estimator(options, data, target, None),
            target,
            needs_sets=bool(options.coverage),
            is_anonymous=data.source.anonymous,
        )
    label = str(target.classes[positive])
    costs = None if options.costs is None else _costs(options.costs, target, positive)
    return Recipe(
        _estimator(options, data, target, label),
        target,
        positive=label,
        sensitivity=options.sensitivity,
        costs=costs,
        needs_sets=bool(options.coverage),
        prevalence=options.prevalence,
        is_anonymous=data.source.anonymous,
    )
