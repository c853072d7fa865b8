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
_TRIED = 6  # columns; twice as many as are named, since some will not lead to the answer
_PUSHED = 100  # rows, on which a column's push is measured; more only cost time
_WORTH_NAMING = 0.15  # of the leading column's push; a weaker one would distract
_FEWEST = 2  # traits; a case with fewer gets middling ones too
_MOST = 3  # traits, which keep a case's description short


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
    contrast = np.where(apart < _APART, 0, apart) * np.sqrt(served.weights)
    ranges = [cells for curve in served.study.data.curves for _, cells in curve.ranges()]
    for cells in ranges:
        speaker = cells[contrast[cells].argmax()]
        contrast[cells[cells != speaker]] = 0
    if not ranges:
        for relevance in served.study.relevances:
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
    model = served.model
    classes = served.study.roles.target.classes
    if len(classes):
        output = list(model.classes_).index(classes[label])
        toward = 1.0
    else:
        output = 0
        toward = np.sign(np.median(model.predict(own)) - np.median(model.predict(others)))
    by_others = toward * pushes(model, own, others, columns, output)
    by_case = toward * pushes(model, own, case, columns, output)
    is_against = np.zeros(len(columns), bool)
    for at, column in enumerate(columns):
        cells = served.X.array[:, column]
        for effect in served.leading_effects.get(column, ()):
            if not (effect.aspect.name or effect.left_out or effect.feature.width > 1):
                along = np.interp(cells, effect.values, effect.answers[:, output])
                is_against[at] = toward * (np.nanmean(along[is_own]) - np.nanmean(along)) < 0
    return np.minimum(-by_others, by_case - by_others), is_against


def _roles(tried: list[int], push: Array, is_against: Array, apart: Array) -> dict[int, Role]:
    """Of the `tried` columns: those that lead, the strongest first, and then those that oppose.
    One that opposes must be striking, unless none leads."""
    least = _WORTH_NAMING * max(push.max(), 0)
    roles = {}
    for at in np.argsort(-push, kind="stable"):
        if push[at] > least:
            roles[tried[at]] = Role.LEADS_HERE if is_against[at] else Role.LEADS
    opposes = push < -least
    if roles:
        opposes &= apart[tried] > _STRIKING
    for at in np.flatnonzero(opposes):
        roles[tried[at]] = Role.OPPOSES
    return roles


def _side(shift: float, is_middling: bool) -> str:
    if is_middling:
        return "middling"
    return "higher" if shift > 0 else "lower"


def traits_of(
    served: Served, rows: Array, case: tuple[Array, int] | None = None
) -> list[CaseTrait]:
    """Of some `rows`. With their coded `case` and its class, these are the traits that lead to
    its answer, and then any striking one in spite of which it gets that.

    Rows that hardly differ from the others get the leading columns, in which they are middling.
    """
    columns = served.X.columns
    is_own = np.isin(np.arange(len(served.y)), rows)
    shifts, apart = _shifts(served, is_own)
    tried = _candidates(served, apart)
    roles = dict.fromkeys(tried, Role.LEADS)
    can_push = not (served.study.data.curves or is_own.all())  # no channel changes by itself
    if case and tried and can_push:
        push, is_against = _pushes(served, *case, is_own, tried)
        roles = _roles(tried, push, is_against, apart)
    ranked = served.leading or np.argsort(-served.weights, kind="stable")[:_TRIED].tolist()
    wanted = max(_FEWEST - len(roles), 0)
    middling = [j for j in ranked if apart[j] < _APART][:wanted]
    named = [*roles, *middling] or tried
    traits: list[CaseTrait] = []
    for j in named:
        feature = columns.features[j]
        cells = columns.values_of(served.X.array, j)
        usual = feature.summary.usual(cells[rows], cells)
        if not usual:
            continue
        is_share = "%" in usual or "empty" in usual
        if is_share and j in middling and traits:  # a middling share tells nothing
            continue
        has_side = not (feature.is_typed or is_share) and len(np.unique(cells)) > 2
        side = _side(shifts[j], is_middling=j in middling) if has_side else ""
        traits.append(CaseTrait(j, usual, side, roles.get(j, Role.LEADS)))
    return traits[:_MOST]
