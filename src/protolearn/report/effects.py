"""How much each column matters to a model, and how it acts."""

from functools import partial

import numpy as np

from .. import plot
from ..fitting.contracts import Relevances, offers
from ..plot.effects import drawn_effect
from ..runtime.wording import counted_as
from ..studies.fit.fitting import FitStudy
from ..studies.fit.relevances import LEADING, ColumnRelevance
from ..studies.fit.served import Served
from . import as_pictures, scoring
from .page import Element, Section, TableView
from .pictures import SMALL, TALL, WIDE, Picture

_EFFECTS = 9  # columns
_RELEVANT = 0.01  # the share from which a column gets a figure
_LEADING = 0.4  # the share from which a column of levels or words gets the whole width
_PART = 0.15  # of the effect of a column's strongest part, from which another gets a figure
_LISTED = 15
_NAMED = 4  # of the columns that stand in for one another


def named(relevance: ColumnRelevance) -> str:
    """A column; or some that stand in for one another, joined by "and"."""
    names = [f'"{name}"' for name in relevance.names[:_NAMED]]
    more = len(relevance.names) - len(names)
    return " and ".join(names) + (f" and {more:,} more" if more else "")


def ranges_of(study: FitStudy) -> dict[str, float]:
    """The relevance of each range of the study's curves, the largest first."""
    weights = study.model.estimator.relevances_
    found = {
        name: weights[members].sum() for c in study.data.curves for name, members in c.ranges()
    }
    return dict(sorted(found.items(), key=lambda pair: -pair[1]))


def _relevances(study: FitStudy) -> list[Element]:
    model, names = study.model.estimator, study.data.features
    if study.data.canvas:
        return as_pictures.of_relevances(study.data, model)
    folds = [fold.relevances_ for fold in study.fold_models]
    draw = partial(plot.relevances, model, names, folds, study.data.positions)
    size = TALL[0], min(1.4 + 0.22 * len(names), TALL[1] + 1) if study.data.positions is None else 3
    picture = Picture("Relevances, with their range over the folds.", draw, size)
    if study.data.positions is not None:
        shares = [[name, f"{share:.0%}"] for name, share in ranges_of(study).items()][:_LISTED]
        return [picture, TableView("By range.", ["range", "relevance"], shares, is_wide=False)]
    lines = [
        [
            named(relevance).replace('"', ""),
            scoring.bracketed(relevance.share),
            f"{relevance.leads:.0%}",
        ]
        for relevance in study.relevances[:_LISTED]
        if relevance.share.high >= _RELEVANT
    ]
    caption = "With 95% intervals. Columns that stand in for one another are taken together."
    head = ["column", "relevance", f"among the first {LEADING}, of the folds"]
    return [picture, TableView(caption, head, lines, is_wide=False)]


def _few_columns(study: FitStudy) -> list[Element]:
    if not (few := study.few_columns):
        return []
    scores = {counted_as(count, "column"): score for count, score in few.scores.items()}
    folds, final = len(study.fold_models), study.model.estimator.used_columns_
    lines = [
        [name, f"{few.chosen.get(name, 0)} of {folds}", "yes" if name in final else "no"]
        for name in dict.fromkeys([*few.chosen, *final])
    ]
    caption = "The score against the most columns allowed; each fold chose its own."
    head = ["column", "folds", "in the final model"]
    return [
        scoring.main_scores_picture(caption, scores),
        TableView("How often each column was chosen.", head, lines, is_wide=False),
    ]


def _effects(served: Served) -> list[Element]:
    study, weights, pictures = served.study, served.weights.copy(), list[Element]()
    if study.data.canvas:
        return []
    for curve in study.data.curves:  # one channel cannot change by itself
        weights[curve.cells] = 0
    order = np.argsort(-weights, kind="stable")[:_EFFECTS]
    order = order[weights[order] > min(_RELEVANT, served.weights.max() / 4)]
    target, positive = study.roles.target.answer_name, study.held.positive
    for parts in map(served.effects.of, order.tolist()):
        for effect in parts:
            if effect.size >= _PART * max(part.size for part in parts):
                is_leading = weights[served.X.columns.names.index(effect.feature.name)] >= _LEADING
                height = SMALL[1] if effect.aspect.is_scale else 1.7 + 0.19 * len(effect.values)
                width = SMALL[0] if effect.aspect.is_scale else WIDE[0] if is_leading else TALL[0]
                draw = partial(drawn_effect, effect, served.model, target=target, positive=positive)
                name = f"How {effect.feature.name} acts" + f": {effect.aspect.name}" * bool(
                    effect.aspect.name
                )
                pictures.append(Picture("", draw, (width, height), name))
    return pictures


def columns(served: Served) -> Section:
    text = (
        "Each small figure shows the mean answer if all rows had that value, with the range over "
        "the folds. Grey, or the share in brackets, is where the rows lie. It is how the model "
        "acts, and no proof of a cause."
    )
    figures = _effects(served)
    parts, text = [*_few_columns(served.study), *figures], text * bool(figures)
    if offers(served.model, Relevances):
        text = (
            f"A column's relevance is its share in the model's answers, whatever its unit. {text}"
        )
        parts[:0] = _relevances(served.study)
    return Section("How the columns act", text, parts)
