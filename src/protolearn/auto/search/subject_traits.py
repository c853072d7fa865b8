"""What a subject's traits say of a new subject, such as the borough of a neighbourhood.

A trait is the same in all rows of a subject. Training counts each of those rows as evidence of its
effect, and cannot tell that effect from the offsets. So it is estimated again, from one point for
each subject.
"""

from dataclasses import replace

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Rows
from ...fitting.ridge import RidgePath
from ..model.predictor import Predictor
from ..model.terms import Design

_STEADY = 0.95  # of a subject's rows have the value of its first in a trait; a few may be slips
_PENALTIES = np.geomspace(1e-4, 1e3, 15)  # for each subject, from next to none to flat slopes
_MOST_TERMS = 300  # of the traits, which bounds the time of their regression
_OF_A_SQUARE = 0.3  # its usual size, beside that of a slope


def _ridge(basis: Array, targets: Array) -> tuple[Array, Array]:
    """The constant and the slopes, under the penalty that best predicts a left-out point."""
    middle = basis.mean(axis=0)
    level = targets.mean(axis=0)
    path = RidgePath(basis - middle, targets - level)

    def left_out_error(penalty: float) -> float:
        return float((path.left_out_errors(penalty, were_centred=True) ** 2).sum())

    slopes = path.slopes(min(_PENALTIES * len(basis), key=left_out_error))
    return level - middle @ slopes, slopes


def _traits(design: Design, firsts: Array, has_level: Array) -> Array:
    """Whether each scale and factor is one. `firsts` has the first row of each row's subject."""
    is_later = has_level & (firsts != np.arange(len(firsts)))
    if not is_later.any():
        return np.zeros(design.places.shape[1], bool)
    places = design.places[is_later]
    is_same = places == design.places[firsts[is_later]]
    by_chance = places == places[np.random.default_rng(0).permutation(len(places))]
    return 1 - is_same.mean(axis=0) < (1 - _STEADY) * (1 - by_chance.mean(axis=0))


def with_traits_refitted(
    predictor: Predictor, rows: Rows, source: int, directions: Array
) -> Predictor:
    """An additive model that answers as before for the subjects of these `rows`, which are in the
    input `source`. A trait that has one of the `directions` stays as it is."""
    grid = predictor.scales.grid
    levels = predictor.levels_of(source)
    if levels is None or not predictor.is_additive:
        return predictor
    design = predictor.scales.design(rows.X)
    cells = rows.X[:, source]
    has_level = ~np.isnan(cells)
    subjects = np.where(has_level, cells, -1 - np.arange(len(cells)))  # a gap is one by itself
    _, firsts, subject_of_row = np.unique(subjects, return_index=True, return_inverse=True)
    is_own = grid.sources == source
    is_free = ~is_own & (directions[grid.sources] == 0)
    is_trait = is_free & _traits(design, firsts[subject_of_row], has_level)
    count = len(grid.numbers)
    scales = np.flatnonzero(is_trait[:count])
    factors = np.flatnonzero(is_trait[count:])
    of_levels = np.flatnonzero(is_trait[count:].repeat(grid.sizes))
    if not 0 < 2 * len(scales) + len(of_levels) <= _MOST_TERMS:
        return predictor

    terms = predictor.effects
    design = design.take(firsts)
    z = design.z[:, scales]
    flags = (design.levels[:, factors, None] == of_levels).any(axis=1)
    basis = np.hstack([z, _OF_A_SQUARE * (z**2 - 1), flags])
    before = terms.each(design)
    constant, slopes = _ridge(basis, before[is_trait | is_own].sum(axis=0).T)

    of_z, of_squares, of_flags = np.split(slopes, [len(scales), 2 * len(scales)])
    linear = terms.linear.copy()
    square = terms.square.copy()
    table = terms.table.copy()
    linear[scales] = of_z
    square[scales] = _OF_A_SQUARE * of_squares
    table[of_levels] = of_flags
    # What the traits now add for a known subject is taken from its offset.
    is_known = has_level[firsts]
    change = constant + basis @ slopes - before[is_trait].sum(axis=0).T
    table[levels.start + cells[firsts][is_known].astype(int)] -= change[is_known]
    terms = replace(
        terms, constant=terms.constant + constant, linear=linear, square=square, table=table
    )
    return predictor.with_effects(terms)
