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


def build(
    name: str, choices: tuple[str, ...], settings: Mapping[str, object], **defaults: object
) -> BaseEstimator:
    """The estimator with the user's `settings`, and with those of `defaults` that it has."""
    key = "".join(filter(str.isalnum, name.lower().replace("+", "plus")))
    known = {choice.lower(): choice for choice in choices}
    if chosen := known.get(SHORT.get(key, key)):
        home = "protolearn.kernels" if chosen in KERNEL_CLASSIFIERS else "protolearn"
        estimator = getattr(import_module(home), chosen)()
    elif choices == CLASSIFIERS and (added := subclass_named(key, OnlineLVQ)):
        chosen, estimator = added.__name__, added()
    else:
        raise InputError(f'Unknown method "{name}". Choose from: {", ".join(known)}.')
    have = estimator.get_params()
    estimator.set_params(
        **{k: value for k, value in defaults.items() if k in have and value is not None}
    )
    for setting, value in sorted(settings.items()):
        owner, _, _ = setting.partition("__")
        if owner not in have:
            raise InputError(f'{chosen} has no setting "{owner}". It has: {", ".join(have)}.')
        if owner != setting and isinstance(named := getattr(estimator, owner), str):
            setattr(estimator, owner, _by_name(owner, named))
        try:
            estimator.set_params(**{setting: value})
        except (ValueError, AttributeError) as error:
            raise InputError(f"Cannot set {setting}: {error}") from None
    return estimator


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
    said = {str(w.message) for w in caught if issubclass(w.category, UserWarning)}
    remarks += sorted(said)[:5]
