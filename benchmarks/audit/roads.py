"""Every road gives the answer of the command `predict`, on the table's own cells."""

import warnings

import numpy as np
import pandas as pd

from .case import Case, Finished, typed_cells_of
from .comparing import ROUNDING, Findings, apart, compared, numbers, unequal

_EXPLAINED = 5  # rows
_OF_POINTS = 0.02  # by which a points table may miss, beyond the rounding that its page states
_OF_CURVES = 0.05  # the same for survival, between the times that it lists


def _from_python(case: Case, finished: Finished, rows: object) -> pd.DataFrame:
    model, found = finished.model, {}
    found["prediction"] = model.predict(rows)
    if len(case.target.classes):
        classes = list(model.classes_)
        probabilities = model.predict_proba(rows).T
        found |= {f"probability_{label}": p for label, p in zip(classes, probabilities)}
        if model.coverage:
            shown = [label for label in case.target.classes if label in classes]
            sets = model.predict_set(rows)[:, [classes.index(label) for label in shown]]
            found["set"] = [" | ".join(np.compress(members, shown)) for members in sets]
    elif model.target.answer_times:
        curves = model.predict_survival(rows, model.target.answer_times).T
        found |= {
            f"survival_{time:g}": curve for time, curve in zip(model.target.answer_times, curves)
        }
    elif model.coverage:
        found["low"], found["high"] = model.predict_interval(rows).T
    return pd.DataFrame(found)


def _roads_of(case: Case, finished: Finished) -> dict[str, pd.DataFrame]:
    frame = typed_cells_of(finished)
    evaluated = next(finished.evaluation.rows())
    roads = {
        "Python, from the file": _from_python(case, finished, finished.table),
        "Python, from a frame": _from_python(case, finished, frame),
        "evaluate": pd.DataFrame(evaluated.to_dict(as_series=False)),
    }
    if finished is not case.points:
        why = finished.model.explain(frame[:_EXPLAINED]).to_frame()
        roads["explain"] = why[[name for name in why if name in ("prediction", "prototype")]]
    return roads


def _points_agree(case: Case, points: Finished) -> Findings:
    fitted, stated = case.models[0], case.study.points.largest
    found, expected = points.predicted, fitted.predicted
    shares = [name for name in found if name.startswith(("probability_", "survival_"))]
    for name in shares:
        yield f"points table: {name}", apart(found[name], expected[name], stated + ROUNDING)
    if shares:
        yield "points table: its stated rounding", apart(stated, 0, _OF_CURVES + _OF_POINTS)
    else:
        yield "points table", apart(found.prediction, expected.prediction, stated + ROUNDING)
    if len(case.target.classes):
        chances = expected[shares].to_numpy(float)
        border = getattr(fitted.model, "threshold_", None)
        if border is None:
            lead = np.diff(np.sort(chances)[:, -2:]).ravel() / 2
        else:
            lead = np.abs(numbers(expected[f"probability_{fitted.model.positive_}"]) - border)
        is_clear = lead > stated + ROUNDING
        yield (
            "points table: class",
            unequal(found.prediction[is_clear], expected.prediction[is_clear]),
        )
    if fitted.model.target.answer_times:
        times = np.linspace(0, fitted.model.follow_up_end_, 50)
        ours, theirs = (
            model.predict_survival(fitted.table, times).mean(axis=0)
            for model in (points.model, fitted.model)
        )
        yield "points table: mean survival", apart(ours, theirs, _OF_POINTS)


def roads_agree(case: Case) -> Findings:
    for finished in (*case.models, *filter(None, [case.points])):
        with warnings.catch_warnings(action="ignore"):  # the new site may be unlike the old
            roads = _roads_of(case, finished)
        for road, found in roads.items():
            expected = finished.answers[: len(found)]
            yield from compared(f"{finished.name}, {road}", found, expected, case.words)
    if case.points:
        yield from _points_agree(case, case.points)
