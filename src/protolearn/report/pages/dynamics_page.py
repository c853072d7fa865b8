"""The report of `protolearn dynamics`."""

from functools import partial

from ... import plot
from ...studies.dynamics import DynamicsStudy
from ..html.figures import Picture
from ..html.page import Page, Section

_SIZE = 3.3, 2.9  # inches
_ORDER_PARAMETERS = {
    "R": "R: each prototype along each cluster's centre.",
    "Q": "Q: the prototypes' lengths and overlap.",
}


def page(study: DynamicsStudy) -> Page:
    model, sections = study.model, []
    answer = [
        f"The best plane between the two clusters has an error of {model.best_linear_error:.4f}."
    ]
    for name, curve in study.curves.items():
        runs, best = study.runs.get(name), curve.error.argmin()
        said = f"{name}: {curve.error[-1]:.4f} at α = {curve.alpha[-1]:g}"
        said += f"; simulated {runs.error[-1]:.4f} ± {runs.error_se[-1]:.4f}." if runs else "."
        if curve.diverged:
            said += (
                f" The prototypes diverge; the least error, {curve.error[best]:.4f}, was near α "
                f"= {curve.alpha[best]:g}."
            )
        answer.append(said)
        parts = [
            Picture(caption, partial(plot.order_parameters, curve, kind, runs), _SIZE)
            for kind, caption in _ORDER_PARAMETERS.items()
        ]
        caption = "Their paths; crosses are the centres."
        parts.append(Picture(caption, partial(plot.paths, curve, model), _SIZE))
        sections.append(Section(name, said, parts, True))
    text = "Lines are exact as the dimension grows."
    if study.runs:
        text += (
            f" Points are means over simulated runs in {study.dimension:,} dimensions, with "
            "standard errors."
        )
    curves = Picture(
        "The error against the steps.",
        partial(plot.learning_curves, study.curves, study.runs, model),
        (7, 3.6),
    )
    plus, minus = model.clusters[2]
    settings = (
        f"Prior {model.prior:g}, separation {model.separation:g}, variances {plus:g} and "
        f"{minus:g}, learning rate {', '.join(f'{rate:g}' for rate in study.rates)}."
    )
    first = Section("Learning curves", f"{settings} {text}", [curves], True)
    questions = "How low does each rule's error get?", "", ""
    return Page("How LVQ learns", answer, [first, *sections], questions=questions, notice="")
