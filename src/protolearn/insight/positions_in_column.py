"""Where some groups of rows stand in one column, among all rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..columns.coded import Coded
from ..columns.kinds.category import AS_GOOD_AS_ALL
from ..columns.kinds.shared.aspects import Aspect
from ..columns.kinds.shared.feature import Feature
from ..engine import Array
from ..engine.thinning import thinned
from ..runtime.wording import alike

_FAVOURED = 0.1  # by which a level's share must exceed that among all rows, to name a group
_MEASURED = 20_000  # rows are enough for shares and quartiles; more only cost time


class Standing(NamedTuple):
    """A `value`; and on a track from 0 to 1 its `place`, a `span` about it, and what is `usual`."""

    value: float | str
    place: float | None = None
    span: tuple[float, float] | None = None
    usual: tuple[float, float] | None = None


def _level_shares(cells: Array, count: int) -> Array:
    return np.bincount(cells[~np.isnan(cells)].astype(int), minlength=count) / len(cells)


def _of_levels(levels: Sequence[str], cells: Array, everyone: Array) -> Standing:
    """Two levels are the ends of the track. Of more, it shows the share of the one named."""
    shares = _level_shares(cells, len(levels))
    overall = _level_shares(everyone, len(levels))
    gains = shares - overall
    level = gains.argmax() if len(shares) > 2 and gains.max() > _FAVOURED else shares.argmax()
    name = levels[int(level)]
    value = name if shares[level] > AS_GOOD_AS_ALL else f"{name} ({shares[level]:.0%})"
    if len(shares) == 2:
        usual = overall[1] / overall.sum()
        return Standing(value, place=shares[1] / shares.sum(), usual=(usual, usual))
    return Standing(value, span=(0, shares[level]), usual=(0, overall[level]))


def _of_two_values(feature: Feature, values: Array, cells: Array, everyone: Array) -> Standing:
    """A scale with only these two `values` is shown as two levels."""

    def as_levels(numbers: Array) -> Array:
        return np.sign(numbers - values[0]).clip(0)

    return _of_levels(list(map(feature.shown, values)), as_levels(cells), as_levels(everyone))


def _on_scale(
    value: float | str, case: float, cells: Array, everyone: Array, ends: Array
) -> Standing:
    def middle_half(numbers: Array) -> tuple[float, float]:
        quartiles = np.nanquantile(numbers, [0.25, 0.75], method="nearest")
        low, high = np.interp(quartiles, ends, [0, 1]).tolist()
        return low, high

    place = None if np.isnan(case) else float(np.interp(case, ends, [0, 1]))
    return Standing(value, place, span=middle_half(cells), usual=middle_half(everyone))


def _scale_of(table: Coded, column: int) -> Aspect | None:
    """The column's own value, if that lies on a line."""
    features = table.columns.features
    feature = features[column]
    if not feature.is_ordered or feature.has_cycles:  # midnight is no end of a line
        return None
    aspects = feature.summary.aspects(column, thinned(table.array, _MEASURED), features)
    return next((aspect for aspect in aspects if aspect.is_scale and not aspect.name), None)


def _range_in_words(feature: Feature, scale: Aspect | None) -> str:
    if scale:
        ends = scale.values[[0, -1]].tolist()
        return " to ".join(map(scale.written, ends) if scale.written else alike(ends))
    if len(feature.levels) == 2:
        return " to ".join(feature.levels)
    return f"{len(feature.levels):,} values" if feature.levels else ""


def standings(
    table: Coded, column: int, groups: Sequence[Array], cases: Array
) -> tuple[str, list[Standing]]:
    """Words for the range of the `column`, and a standing for each of the `groups` of rows.

    `cases` has an expanded row for each. On a scale, that is placed within the middle half of its
    rows, and the middle half of all rows is what is usual.
    """
    columns = table.columns
    feature = columns.features[column]
    cells = columns.values_of(table.array, column)
    everyone = thinned(cells, _MEASURED)
    scale = _scale_of(table, column)
    has_two_values = False
    if scale and len(scale.values) == 2:
        has_two_values = len(np.unique(everyone[~np.isnan(everyone)])) == 2

    def standing(rows: Array, expanded_case: Array, coded_case: float) -> Standing:
        own = cells[thinned(rows, _MEASURED)]
        if feature.width == 1 and np.isnan(own).mean() > 0.5:
            word = "a rare one" if feature.may_be_new else "empty"
            return Standing(f"{word} in {np.isnan(own).mean():.0%}")
        if feature.levels:
            return _of_levels(feature.levels, own, everyone)
        if scale is None:
            return Standing(feature.summary.usual(own, everyone) or "as all rows")
        if has_two_values:
            return _of_two_values(feature, scale.values, own, everyone)
        value = feature.summary.readable(expanded_case)
        return _on_scale(value, coded_case, own, everyone, ends=scale.values[[0, -1]])

    expanded = cases[:, columns.span(column)]
    coded = feature.expansion.contract(expanded)
    return _range_in_words(feature, scale), list(map(standing, groups, expanded, coded))
