"""Where some groups of rows stand in one column, among all rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..columns.coded import Coded
from ..engine import Array
from ..engine.thinning import thinned
from ..runtime.wording import alike

_FAVOURED = 0.1  # by which a level's share must exceed that among all rows, to name a group
_MEASURED = 20_000  # rows


class Standing(NamedTuple):
    """A `value`; and on a track from 0 to 1 its `place`, a `span` about it, and what is `usual`."""

    value: float | str
    place: float | None = None
    span: tuple[float, float] | None = None
    usual: tuple[float, float] | None = None


def _thinned(cells: Array) -> Array:
    return thinned(cells, _MEASURED)


def _of_levels(levels: Sequence[str], cells: Array, everyone: Array) -> Standing:
    """Two levels are the ends of the track. Of more, it shows the share of the one named."""
    shares, overall = (
        np.bincount(some[~np.isnan(some)].astype(int), minlength=len(levels)) / len(some)
        for some in (cells, everyone)
    )
    gains = shares - overall
    level = gains.argmax() if len(shares) > 2 and gains.max() > _FAVOURED else shares.argmax()
    name = levels[int(level)]
    value = name if shares[level] > 0.995 else f"{name} ({shares[level]:.0%})"
    if len(shares) == 2:
        usual = overall[1] / overall.sum()
        return Standing(value, shares[1] / shares.sum(), None, (usual, usual))
    return Standing(value, None, (0, shares[level]), (0, overall[level]))


def _on_scale(
    value: float | str, case: float, cells: Array, everyone: Array, ends: Array
) -> Standing:
    quartiles = (np.nanquantile(some, [0.25, 0.75], method="nearest") for some in (cells, everyone))
    place, *halves = np.interp([case, *np.concatenate(list(quartiles))], ends, [0, 1]).tolist()
    span, usual = (halves[0], halves[1]), (halves[2], halves[3])
    return Standing(value, None if np.isnan(place) else place, span, usual)


def standings(
    table: Coded, column: int, groups: Sequence[Array], cases: Array
) -> tuple[str, list[Standing]]:
    """Words for the range of the `column`, and a standing for each of the `groups` of rows.

    `cases` has an expanded row for each. On a scale, that is placed within the middle half of its
    rows, and the middle half of all rows is what is usual.
    """
    columns, sample = table.columns, _thinned(table.array)
    feature, cells = columns.features[column], columns.values_of(table.array, column)
    is_straight = feature.is_ordered and not feature.has_cycles  # midnight is no end of a line
    aspects = feature.aspects(column, sample, columns.features) if is_straight else ()
    scale = next((aspect for aspect in aspects if aspect.is_scale and not aspect.name), None)
    everyone, expanded, found = _thinned(cells), cases[:, columns.span(column)], []
    has_two_values = (
        scale and len(np.unique(everyone[~np.isnan(everyone)])) == len(scale.values) == 2
    )
    for rows, parts, case in zip(groups, expanded, feature.contract(expanded)):
        own = cells[_thinned(rows)]
        if feature.width == 1 and np.isnan(own).mean() > 0.5:
            word = "a rare one" if feature.may_be_new else "empty"
            found.append(Standing(f"{word} in {np.isnan(own).mean():.0%}"))
        elif feature.levels:
            found.append(_of_levels(feature.levels, own, everyone))
        elif scale and has_two_values:
            sides = (np.sign(some - scale.values[0]).clip(0) for some in (own, everyone))
            found.append(_of_levels(list(map(feature.shown, scale.values)), *sides))
        elif scale:
            ends = scale.values[[0, -1]]
            found.append(_on_scale(feature.readable(parts), case, own, everyone, ends))
        else:
            found.append(Standing(feature.usual(own, everyone) or "as all rows"))
    if scale:
        both = scale.values[[0, -1]].tolist()
        return " to ".join(map(scale.written, both) if scale.written else alike(both)), found
    if len(feature.levels) == 2:
        return " to ".join(feature.levels), found
    return f"{len(feature.levels):,} values" if feature.levels else "", found
