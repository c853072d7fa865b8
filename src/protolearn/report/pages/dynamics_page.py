"""The report of `protolearn dynamics`."""

from functools import partial

from ... import plot
from ...studies.dynamics import DynamicsStudy
from ..html.figures import Picture
from ..html.page import Page, Section

_SIZE = 3.3, 2.9  # inches, so that a rule's three figures stand side by side
_ORDER_PARAMETERS = {
    "R": "R: each prototype along each cluster's centre.",
    "Q": "Q: the prototypes' lengths and overlap.",
}


def _on_rule(study: DynamicsStudy, rule: str) -> str:
    curve = study.curves[rule]
    said = f"{rule}: {curve.error[-1]:.4f} at α = {curve.alpha[-1]:g}"
    if runs := study.runs.get(rule):
        said += f"; simulated {runs.error[-1]:.4f} ± {runs.error_se[-1]:.4f}"
    said += "."
    if curve.diverged:
        best = curve.error.argmin()
        said += (
            f" The prototypes diverge; the least error, {curve.error[best]:.4f}, was near α "
            f"= {curve.alpha[best]:g}."
        )
    return said


def _of_rule(study: DynamicsStudy, rule: str) -> Section:
    curve = study.curves[rule]
    runs = study.runs.get(rule)
    parts = [
        Picture(caption, partial(plot.order_parameters, curve, kind, runs), _SIZE)
        for kind, caption in _ORDER_PARAMETERS.items()
    ]
    caption = "Their paths; crosses are the centres."
    parts.append(Picture(caption, partial(plot.paths, curve, study.model), _SIZE))
    return Section(rule, _on_rule(study, rule), parts, is_open=True)


def _learning_curves(study: DynamicsStudy) -> Section:
    model = study.model
    _, _, (plus, minus) = model.clusters
    rates = ", ".join(f"{rate:g}" for rate in study.rates)
    text = (
        f"Prior {model.prior:g}, separation {model.separation:g}, variances {plus:g} and "
        f"{minus:g}, learning rate {rates}. Lines are exact as the dimension grows."
    )
    if study.runs:
        text += (
            f" Points are means over simulated runs in {study.dimension:,} dimensions, with "
            "standard errors."
        )
    draw = partial(plot.learning_curves, study.curves, study.runs, model)
    picture = Picture("The error against the steps.", draw, size=(7, 3.6))
    return Section("Learning curves", text, [picture], is_open=True)


def page(study: DynamicsStudy) -> Page:
    least_error = study.model.best_linear_error
    answer = [f"The best plane between the two clusters has an error of {least_error:.4f}."]
    answer += [_on_rule(study, rule) for rule in study.curves]
    sections = [_learning_curves(study)]
    sections += [_of_rule(study, rule) for rule in study.curves]
    questions = "How low does each rule's error get?", "", ""
    return Page("How LVQ learns", answer, sections, questions=questions, notice="")
