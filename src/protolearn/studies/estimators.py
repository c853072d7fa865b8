"""Estimators by the names that the commands take."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module

from sklearn.base import BaseEstimator

from ..lvq.online import OnlineLVQ
from ..names import CLASSIFIERS, KERNEL_CLASSIFIERS, SHORT
from ..runtime.errors import InputError
from ..runtime.extensions import subclass_named

_MOST_WARNINGS = 5  # that become remarks, so that they do not crowd out the others


def build(
    name: str, choices: tuple[str, ...], settings: Mapping[str, object], **defaults: object
) -> BaseEstimator:
    """The estimator with the user's `settings`, and with those of `defaults` that it has."""
    title, estimator = _named(name, choices)
    parameters = estimator.get_params()
    for setting, value in defaults.items():
        if setting in parameters and value is not None:
            estimator.set_params(**{setting: value})
    for setting, value in sorted(settings.items()):
        owner, _, _ = setting.partition("__")
        if owner not in parameters:
            raise InputError(f'{title} has no setting "{owner}". It has: {", ".join(parameters)}.')
        if owner != setting and isinstance(named := getattr(estimator, owner), str):
            setattr(estimator, owner, _by_name(owner, named))
        try:
            estimator.set_params(**{setting: value})
        except (ValueError, AttributeError) as error:
            raise InputError(f"Cannot set {setting}: {error}") from None
    return estimator


def _named(name: str, choices: tuple[str, ...]) -> tuple[str, BaseEstimator]:
    """One of the `choices` or a rule that the user has added, after its proper name."""
    key = "".join(filter(str.isalnum, name.lower().replace("+", "plus")))
    known = {choice.lower(): choice for choice in choices}
    if chosen := known.get(SHORT.get(key, key)):
        home = "protolearn.kernels" if chosen in KERNEL_CLASSIFIERS else "protolearn"
        return chosen, getattr(import_module(home), chosen)()
    if choices == CLASSIFIERS and (added := subclass_named(key, OnlineLVQ)):
        return added.__name__, added()
    raise InputError(f'Unknown method "{name}". Choose from: {", ".join(known)}.')


def _by_name(setting: str, name: str) -> BaseEstimator:
    """The kernel or distance itself, so that its own parameters can be set."""
    module = {"kernel": "kernels.anchors", "distance": "distances"}.get(setting)
    named = import_module(f"protolearn.{module}").NAMED if module else {}
    if name not in named:
        raise InputError(f'{setting} is "{name}", which has no settings of its own.')
    return named[name]()


@contextmanager
def noting(remarks: list[str]) -> Iterator[None]:
    """Turn the estimators' warnings into remarks."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    said = {str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)}
    remarks += sorted(said)[:_MOST_WARNINGS]
