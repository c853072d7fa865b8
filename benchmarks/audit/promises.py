"""Mean answers agree with the rows, and what was asked for is reached; all under the weights."""

import warnings

import lifelines
import numpy as np
from scipy.stats import binom

from protolearn.targets.events import FEWEST_AT_RISK, cohort_of
from protolearn.targets.truth import Truth

from .case import Case, Finished
from .comparing import Findings, apart, numbers, standard_error

# The audit makes about a thousand such comparisons, and chance should fail none of them.
_BY_CHANCE = 1e-4
# A mean answer is compared with the very rows that it was learned from, so chance is not why it
# is off. It may be so by what a reader could not tell from chance.
_STANDARD_ERRORS = 2
_SMALL_SHARE = 0.01
_OF_CURVES = 0.02  # a curve also runs straight between its knots


def _curves_agree(finished: Finished, rows: np.ndarray, truth: Truth) -> Findings:
    cohort, model = cohort_of(truth), finished.model
    times = np.union1d(cohort.distinct, np.linspace(0, model.follow_up_end_, 200))
    at_risk = np.array([cohort.is_at_risk(time).sum() for time in times])
    times = times[(at_risk >= FEWEST_AT_RISK) & (times <= model.follow_up_end_)]
    with warnings.catch_warnings(action="ignore"):  # of its variance, which is not used
        fitted = lifelines.KaplanMeierFitter().fit(
            truth.spans, truth.y > 0, entry=truth.entries, weights=truth.weight
        )
    survival = np.average(model.predict_survival(finished.table, times)[rows], 0, truth.weight)
    any_event = cohort_of(truth._replace(y=np.minimum(truth.y, 1)))
    tolerance = _OF_CURVES + _STANDARD_ERRORS * any_event.incidence()[1].at(times)
    observed = fitted.survival_function_at_times(times)
    yield f"{finished.name}: mean survival", apart(survival, observed, tolerance)
    if model.target.competing:
        given = model.predict_incidence(finished.table, times)[rows, model.positive_index_]
        observed, error = (steps.at(times) for steps in cohort.incidence())
        tolerance = _OF_CURVES + _STANDARD_ERRORS * error
        found = np.average(given, 0, truth.weight)
        yield f"{finished.name}: mean incidence", apart(found, observed, tolerance)


def means_agree(case: Case) -> Findings:
    for finished in case.models:
        rows, truth = case.truth_of(finished)
        if case.target.task == "event":
            yield from _curves_agree(finished, rows, truth)
            continue
        outcomes = {
            f"probability_{label}": (truth.y == number).astype(float)
            for number, label in enumerate(case.target.classes)
        }
        for name, values in (outcomes or {"prediction": truth.y}).items():
            error = standard_error(values, truth.weight, finished.evaluation.assessment.groups)
            tolerance = _STANDARD_ERRORS * error + _SMALL_SHARE * (1 if outcomes else values.std())
            found = truth.mean(numbers(finished.predicted[name])[rows])
            yield f"{finished.name}: mean {name}", apart(found, truth.mean(values), tolerance)


def _short_of(
    asked: float, is_met: np.ndarray, weight: np.ndarray, groups: np.ndarray
) -> str | None:
    """The rows are worth fewer, where weights differ and where subjects' rows go together."""
    if not weight.any():
        return None
    found, error = np.average(is_met, weights=weight), standard_error(is_met, weight, groups)
    worth = weight.sum() ** 2 / (weight @ weight)
    if error:
        worth = min(worth, found * (1 - found) / error**2)
    worth = max(round(worth), 1)
    if binom.cdf(round(found * worth), worth, asked) < _BY_CHANCE:
        return f"reaches {found:.1%} for {asked:.0%}, in what is worth {worth} rows"
    return None


def _kept(case: Case, name: str, answers, truth: Truth, groups: np.ndarray) -> Findings:
    """`answers` has the columns of `predict`, for the rows of the `truth`."""
    classes, weight = case.target.classes, truth.weight
    if asked := case.options.get("sensitivity"):
        positive = case.study.held.positive
        is_found = np.asarray(answers["prediction"]) == classes[positive]
        among = weight * (truth.y == positive)
        yield f"{name}: sensitivity", _short_of(asked, is_found, among, groups)
    if not (asked := case.options.get("coverage")):
        return
    for number, label in enumerate(classes):
        holds = np.array([label in cell.split(" | ") for cell in answers["set"]])
        among = weight * (truth.y == number)
        yield f"{name}: sets of {label}", _short_of(asked, holds, among, groups)
    if not len(classes):
        holds = (numbers(answers["low"]) <= truth.y) & (truth.y <= numbers(answers["high"]))
        yield f"{name}: intervals", _short_of(asked, holds, weight, groups)


def promises_are_kept(case: Case) -> Findings:
    held, (rows, truth) = case.study.held, case.truth_of(case.models[0])
    truth = truth.take(np.searchsorted(rows, held.rows))
    yield from _kept(case, "held out", next(case.study.rows())[held.rows], truth, held.groups)
    for finished in case.models:
        rows, truth = case.truth_of(finished)
        groups = finished.evaluation.assessment.groups
        yield from _kept(case, finished.name, finished.predicted.iloc[rows], truth, groups)
