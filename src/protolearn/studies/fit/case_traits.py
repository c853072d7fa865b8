"""What sets a typical case's rows apart, as far as that also leads to its answer."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ...columns.coded import Coded
from ...engine import Array
from ...insight.effects import pushes
from ...insight.profiles import Profiles
from .served import Served

_APART = 0.25  # deviations, by which a trait's rows must differ from the others
_STRIKING = 1.0  # deviations, from which a trait is named though it opposes the answer
_TRIED = 6  # columns
_PUSHED = 100  # rows, on which a column's push is measured
_WORTH_NAMING = 0.15  # of the leading column's push
_FEWEST, _MOST = 2, 3  # traits of a case


class Role(Enum):
    """What a trait does to its case's answer."""

    LEADS = auto()
    LEADS_HERE = auto()  # only together with the case's other traits
    OPPOSES = auto()


class CaseTrait(NamedTuple):
    """What is `usual` in a `column`, and which `side` of the other rows that is, if any."""

    column: int
    usual: str
    side: str
    role: Role


def _spread_over(rows: Array) -> Array:
    return rows[np.linspace(0, len(rows) - 1, _PUSHED).astype(int)]


def _shifts(served: Served, is_own: Array) -> tuple[Array, Array]:
    """From the other rows, in deviations: in each column's first number, and its largest."""
    columns = served.X.columns
    theirs, ours = Profiles.of(served.X, is_own.astype(int), 2).shifts
    shifts = ours - theirs
    apart = np.maximum.reduceat(np.abs(shifts), columns.edges[:-1])
    # Dates and words can set rows apart in ways that their means do not show.
    is_opaque = [feature.is_typed and not feature.levels for feature in columns.features]
    return shifts[columns.edges[:-1]], np.where(is_opaque, apart.clip(1), apart)


def _candidates(served: Served, apart: Array) -> list[int]:
    """One channel speaks for each range of a curve, and one column for its stand-ins."""
    contrast = apart * (apart >= _APART) * np.sqrt(served.weights)
    ranges = [cells for curve in served.study.data.curves for _, cells in curve.ranges()]
    for cells in ranges:
        contrast[cells] *= cells == cells[contrast[cells].argmax()]
    for relevance in () if ranges else served.study.relevances:
        contrast[relevance.columns[1:]] = 0
    return [j for j in np.argsort(-contrast, kind="stable")[:_TRIED].tolist() if contrast[j] > 0]


def _pushes(
    served: Served, coded: Array, label: int, is_own: Array, columns: list[int]
) -> tuple[Array, Array]:
    """How far each column leads toward the answer of a `coded` case, in its own rows; and
    whether the column's effect, over all rows, goes the other way.

    The first is the lesser of what the rows' values do, and what the case's own value does.
    """
    own = served.X[_spread_over(np.flatnonzero(is_own))]
    others = served.X[_spread_over(np.flatnonzero(~is_own))]
    case = Coded(np.tile(coded, (_PUSHED, 1)), own.columns)
    model, output = served.model, 0
    if len(served.study.roles.target.classes):
        output, toward = list(model.classes_).index(served.study.roles.target.classes[label]), 1.0
    else:
        toward = np.sign(np.median(model.predict(own)) - np.median(model.predict(others)))
    taken, of_case = (toward * pushes(model, own, rows, columns, output) for rows in (others, case))
    is_against = np.zeros(len(columns), bool)
    for at, column in enumerate(columns):
        for effect in served.leading_effects.get(column, ()):
            if not (effect.aspect.name or effect.left_out or effect.feature.width > 1):
                along = np.interp(
                    served.X.array[:, column], effect.values, effect.answers[:, output]
                )
                is_against[at] = toward * (np.nanmean(along[is_own]) - np.nanmean(along)) < 0
    return np.minimum(-taken, of_case - taken), is_against


def traits_of(
    served: Served, rows: Array, case: tuple[Array, int] | None = None
) -> list[CaseTrait]:
    """Of some `rows`. With their coded `case` and its class, these are the traits that lead to
    its answer, and then any striking one in spite of which it gets that.

    Rows that hardly differ from the others get the leading columns, in which they are middling.
    """
    columns, is_own = served.X.columns, np.isin(np.arange(len(served.y)), rows)
    shifts, apart = _shifts(served, is_own)
    tried = _candidates(served, apart)
    roles = dict.fromkeys(tried, Role.LEADS)
    can_push = not (served.study.data.curves or is_own.all())  # no channel changes by itself
    if case and tried and can_push:
        push, is_against = _pushes(served, *case, is_own, tried)
        least, roles = _WORTH_NAMING * max(push.max(), 0), {}
        for at in np.argsort(-push, kind="stable"):
            if push[at] > least:
                roles[tried[at]] = Role.LEADS_HERE if is_against[at] else Role.LEADS
        for at in np.flatnonzero((push < -least) & ((apart[tried] > _STRIKING) | (not roles))):
            roles[tried[at]] = Role.OPPOSES
    ranked = served.leading or np.argsort(-served.weights, kind="stable")[:_TRIED].tolist()
    wanted = max(_FEWEST - len(roles), 0)
    middling = [j for j in ranked if apart[j] < _APART][:wanted]
    found = list[CaseTrait]()
    for j in [*roles, *middling] or tried:
        feature, cells = columns.features[j], columns.values_of(served.X.array, j)
        side = "middling" if j in middling else "higher" if shifts[j] > 0 else "lower"
        usual = feature.summary.usual(cells[rows], cells) or ""
        is_share = "%" in usual or "empty" in usual  # which, if it is middling, tells nothing
        if usual and not (is_share and found and j in middling):
            has_side = not (feature.is_typed or is_share) and len(np.unique(cells)) > 2
            found.append(CaseTrait(j, usual, side if has_side else "", roles.get(j, Role.LEADS)))
    return found[:_MOST]
