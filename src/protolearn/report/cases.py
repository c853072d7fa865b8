"""The typical cases of a model."""

from functools import partial

import numpy as np

from .. import plot
from ..auto.base import DefaultModel
from ..classify.neighbours import KNeighborsClassifier
from ..engine import Array
from ..fitting.contracts import (
    LabelledPrototypes,
    Undilutes,
    log_scaler_of,
    offers,
    tethered_offsets,
    threshold_of,
)
from ..plot.style import colour
from ..runtime.wording import counted_as, listed, short
from ..studies.fit.alternatives import FEW_PROTOTYPES, size_of
from ..studies.fit.served import Served
from . import as_pictures, scoring
from .page import Card, Cards, Element, Section
from .pictures import Picture
from .profiles import side_by_side

_TRAITS = 3
_EXAMPLES = 2
_FINER = 2  # landmarks on a card
_CURVES = 8
_IN_TABLE = 16  # prototypes


def _finer_cases(served: Served) -> dict[int, list[str]]:
    """Under each prototype, its main landmarks, each described by the rows that are nearest it."""
    found = dict[int, list[str]]()
    for rows in served.rows_of_landmarks(4 * len(served.listed)):
        of_prototype = found.setdefault(int(np.bincount(served.members[rows]).argmax()), [])
        if len(of_prototype) < _FINER and (traits := served.sets_apart(rows, _TRAITS)):
            said = "; ".join(f"{name} {usual}" for name, usual in traits)
            of_prototype.append(f"{said} ({counted_as(len(rows), 'row')})")
    return found


def _card(served: Served, k: int, finer: list[str]) -> Card:
    study, target = served.study, served.study.held.target
    members, nearest = np.flatnonzero(served.members == k), served.nearest_members(k)
    truth = served.truth_of(k)
    lines = [
        f"It stands for {counted_as(len(truth.y), 'row')} ({served.share_of(k):.0%}). "
        f"For this case, the model answers {served.answer_text(k)}.",
        target.outcome(truth),
    ]
    if tethered_offsets(served.model) is not None and not served.answers_own_class(k):
        lines.insert(1, "Where classes overlap, a typical case of one can get another's answer.")
    if len(held := np.flatnonzero(served.held_members == k)) >= served.fewest:
        lines.append(
            target.held_out_text(study.held.truth.take(held), study.held.answers.take(held))
        )
    traits = [f"{name}: {usual}" for name, usual in served.sets_apart(members, _TRAITS)]
    return Card(
        served.name(k),
        colour(served.labels[k] if len(target.classes) else served.listed.tolist().index(k)),
        len(members),
        lines,
        traits or ["near the overall mean in every column"],
        [study.data.row_name(row) for row in served.rows[nearest[:_EXAMPLES]]],
        finer,
    )


def cards_of(served: Served) -> list[Card]:
    finer = _finer_cases(served)
    return [_card(served, k, finer.get(k, [])) for k in served.listed.tolist()]


def _as_curves(served: Served) -> list[Element]:
    shown, X, parts = served.listed[:_CURVES], served.X.array, list[Element]()
    for curve in served.study.data.curves if len(shown) else ():
        draw = partial(
            plot.curve_prototypes,
            curve.positions,
            served.cases.array[np.ix_(shown, curve.cells)],
            [X[np.ix_(served.members == k, curve.cells)] for k in shown],
            [served.name(k).replace("prototype ", "") for k in shown],
            unit=curve.unit,
        )
        parts.append(
            Picture("The prototypes, each over the middle 80% of its rows.", draw, (7, 3.4))
        )
    return parts


def _as_pictures(served: Served) -> list[Element]:
    data, shown = served.study.data, served.listed
    if not data.canvas:
        return []
    titles = [served.name(k).replace("prototype ", "") for k in shown]
    cases, overall = served.model.prototypes_[shown], served.profiles.overall
    nearest = [served.rows[served.nearest_members(k)[0]] for k in shown]
    return [
        *as_pictures.of_cases(data, cases, titles, served.weights, overall),
        *as_pictures.of_rows(data, nearest, titles),
    ]


def _introduction(served: Served) -> str:
    model, count, shown = served.model, len(served.cases), len(served.listed)
    text = (
        "A prototype is the typical case of many rows. Each card names the columns that set it "
        "apart, with what the middle half of its rows have."
    )
    text += " rows.csv lists those rows under its number."
    unserved = sorted(set(served.labels) - set(served.labels[served.profiles.sizes > 0]))
    if unserved and served.labels.any():
        names = listed(served.study.roles.target.classes[unserved].tolist())
        text += f" The model gives no row to {names}, so no card stands for that."
    if shown < count:
        text += f" Of the {count:,} prototypes, the {shown} that stand for most rows are shown."
    if marks := size_of(model)[1]:
        text += (
            f" Beside them, {counted_as(marks, 'landmark')} refine the answer, and carry "
            f"{served.landmark_share:.0%} of its variation. A landmark is a finer case; "
            "--set max_landmarks=0 does without."
        )
    if few := served.study.few_prototypes:
        each = f"{FEW_PROTOTYPES} prototypes a class"
        size = each if served.labels.any() else f"{2 * FEW_PROTOTYPES} prototypes"
        text += f" A model of at most {size} scores {few.briefly()}."
    return text


def _offsets(model: LabelledPrototypes, offsets: Array) -> str:
    by_class = dict(zip(model.prototype_labels_.tolist(), offsets.round(2).tolist()))
    said = [f'{short(offset)} for "{label}"' for label, offset in by_class.items()]
    rest = f", and {len(said) - _IN_TABLE:,} more" if len(said) > _IN_TABLE else ""
    return ", ".join(said[:_IN_TABLE]) + rest


def typical_cases(served: Served, cards: list[Card]) -> Section:
    model, shown = served.model, served.listed
    caption = "The prototypes themselves, in your units."
    if (offsets := tethered_offsets(model)) is not None:
        # A rare class may serve no row, but its prototype is still a typical case of it.
        unlisted = np.flatnonzero(~np.isin(served.labels, served.labels[shown]))
        shown = np.r_[shown, unlisted[: max(_IN_TABLE - len(shown), 0)]]
        caption += (
            " Each is a weighted mean of rows of its class. These offsets are added to the "
            f"distances from them: {_offsets(model, offsets)}."
        )
        if threshold_of(model) is None:
            caption += " A row then gets the class of the nearest."
        if offers(model, Undilutes):
            caption += " Here and on the cards, all rows are brought to their usual total."
    elif not isinstance(model, DefaultModel):
        caption += " They lean away from other classes, and so can be more extreme than any row."
    elif threshold_of(model) is not None:
        caption += (
            " Each was placed among the rows whose likeliest class it has, before the threshold."
        )
    overall = served.profiles.overall.copy()
    if scaler := log_scaler_of(model):
        overall[scaler.logged] = scaler.backward(np.zeros(len(overall)))[scaler.logged]
        names = [served.X.columns.expanded_names[j] for j in scaler.logged]
        caption += f" All means of {listed(names, 6)} are taken on a log scale."
    grids = side_by_side(
        caption,
        served.X.columns,
        served.weights,
        ["mean of all rows", *map(served.name, shown)],
        [overall, *model.prototypes_[shown]],
        has_rows=isinstance(model, KNeighborsClassifier),  # nearest neighbours are real rows
    )
    figures = scoring.PARTS[served.study.roles.target.shown_as].of_prototypes(served)
    parts = [*_as_curves(served), *_as_pictures(served), *figures, Cards(cards), *grids]
    return Section("The typical cases", _introduction(served), parts)
