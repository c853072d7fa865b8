"""The target of a fitted model, on which its estimator has the last word."""

from sklearn.base import BaseEstimator, is_classifier, is_regressor

from ..columns.kinds.category import Category
from ..columns.kinds.number import Number
from ..columns.kinds.shared.feature import Feature
from ..columns.span import Span
from ..fitting.contracts import ClassOrder, Population, Survival, classes_of, offers
from .classes import Classes, OrderedClasses
from .counts import Count
from .events import Event, round_times
from .quantile import Quantile
from .quantity import Quantity
from .target import Target


def as_learned(target: Target, estimator: BaseEstimator) -> Target:
    """A study's target as this estimator has learned it, with nothing else of the training table.

    Settings may have made a number a count, and recalibrating may have moved a prevalence.
    """
    if isinstance(target, Event):
        return _learned_event(target, estimator)
    if isinstance(target, Classes):
        return _learned_classes(target, estimator)
    return _learned_number(target, estimator)


def target_of(
    estimator: BaseEstimator,
    feature: Feature | None = None,
    *,
    span: Span | None = None,
    weight: str | None = None,
    competing: tuple[str, ...] = (),
    at: tuple[float, ...] = (),
) -> Target | None:
    """For an estimator that comes without its target: from Python, a points table or an earlier
    file. Without a `feature`, the target has no name. None for clusters and maps."""
    if offers(estimator, Survival):
        if feature is None:
            causes = [str(cause) for cause in estimator.causes_]
            event = causes.pop(estimator.positive_index_)
            feature = Category("", ("0", *causes, event))
            competing = tuple(causes)
        told = Event(feature, span=span, weight=weight, competing=competing, at=at)
        return _learned_event(told, estimator)
    if is_classifier(estimator):
        return _learned_classes(Classes(feature or Category("", ()), weight=weight), estimator)
    if is_regressor(estimator):
        return _learned_number(Quantity(feature or Number(""), span=span, weight=weight), estimator)
    return None


def _learned_event(target: Event, estimator: BaseEstimator) -> Event:
    """The times at which curves are scored belong to a table, and are left behind."""
    knots = estimator.baseline_.times
    return Event(
        target.feature,
        span=target.span,
        weight=target.weight,
        competing=target.competing,
        at=target.at or round_times(knots, knots[0]),
        end=estimator.follow_up_end_,
    )


def _learned_classes(target: Classes, estimator: BaseEstimator) -> Classes:
    classes = tuple(map(str, classes_of(estimator)))
    has_order = offers(estimator, ClassOrder) and estimator.order_ is not None
    kind = OrderedClasses if has_order and len(classes) > 2 else Classes
    prevalence = None
    if offers(estimator, Population) and estimator.prevalence_ is not None:
        prevalence = classes.index(str(estimator.positive_)), estimator.prevalence_
    return kind(Category(target.name, classes), weight=target.weight, prevalence=prevalence)


def _learned_number(target: Target, estimator: BaseEstimator) -> Quantity:
    settings = estimator.get_params(deep=False)
    if level := settings.get("quantile"):
        return Quantile(target.feature, span=target.span, weight=target.weight, level=level)
    kind = Count if settings.get("counts") or target.span else Quantity
    return kind(target.feature, span=target.span, weight=target.weight)
