"""Whether a model has left structure in the rows: are neighbours' held-out residuals alike?

This is Moran's (1950) test on nearest neighbours. It is cheap, and needs no guess at what the
structure is.
"""

import numpy as np

from ...engine import Array
from ...engine.ranks import ranks_of
from ..inputs.binning import SEGMENTS, Binning
from .race import Result

_MEASURED = 1500  # rows; the search for neighbours costs the square of their number
_NEIGHBOURS = 5  # few, so that they are near
_IN_CACHE = 64  # rows, whose distances from all are searched at a time
_MOST_LEVELS = 8  # the commonest of a category; each is one more axis to search
_LEADING = 4  # inputs that tell most, among which neighbours are sought too, as idle ones blur them
_BEYOND_CHANCE = 2.0  # standard errors, the usual bound of a test
_TWICE_COUNTED = 1.7  # a factor on the variance, as most pairs are found from both of their sides


def _coordinates(grid: Binning, X: Array) -> list[Array]:
    """For each input, (rows, axes) with a variance of about 1."""
    places = grid.places(X)
    coordinates = []
    for j, cells in enumerate(places.T):
        if j < len(grid.numbers):
            cells = np.where(cells > SEGMENTS, np.median(cells), cells)[:, None]
        else:
            commonest = np.argsort(-np.bincount(cells.astype(int)))[:_MOST_LEVELS]
            cells = cells[:, None] == commonest
        cells = (cells - cells.mean(axis=0)).astype(np.float32)
        coordinates.append(cells / (np.sqrt(cells.var(axis=0).sum()) or 1))
    return coordinates


def _alike(Z: Array, residuals: Array, groups: Array | None) -> float:
    """In standard errors, by how much the residuals of neighbours go together."""
    left = np.c_[Z, np.ones_like(Z[:, 0])]
    right = np.c_[-2 * Z, (Z**2).sum(axis=1)].T
    neighbours = np.empty((_NEIGHBOURS, len(Z)), int)
    for start in range(0, len(Z), _IN_CACHE):
        rows = slice(start, start + _IN_CACHE)
        distances = left[rows] @ right  # less a term for each row
        each = np.arange(len(distances))
        distances[each, start + each] = np.inf
        if groups is not None:
            distances[groups[rows, None] == groups] = np.inf
        for nearest in neighbours[:, rows]:
            nearest[:] = distances.argmin(axis=1)
            distances[each, nearest] = np.inf
    total = (residuals * residuals[neighbours].sum(axis=0)).sum(axis=1)
    return float(np.sum(total) / (np.sqrt(_TWICE_COUNTED) * np.linalg.norm(total) or 1))


def _alike_along(cells: Array, residuals: Array, groups: Array | None) -> float:
    """The same for rows that follow one another along one input, as around a holiday."""
    order = np.argsort(cells, kind="stable")
    products = (residuals[order[1:]] * residuals[order[:-1]]).sum(axis=1)
    if groups is not None:
        products *= np.diff(groups[order]) != 0
    return float(products.sum() / (np.linalg.norm(products) or 1))


def structure_left(result: Result, grid: Binning) -> bool:
    """Along one input, among all, or among the few that the answers follow most."""
    held = result.held.take(np.arange(min(len(result.held), _MEASURED)))
    if len(held) <= 2 * _NEIGHBOURS or not len(grid.sources):
        return False
    answers = result.answers[: len(held)]
    residuals = result.objective.residuals(answers, held)
    residuals -= residuals.mean(axis=0)
    inputs = _coordinates(grid, held.X)
    ranks = ranks_of(answers.reshape(len(held), -1), axis=0) - (len(held) + 1) / 2
    followed = np.array([np.linalg.norm(cells.T @ ranks) for cells in inputs])
    leading = [inputs[j] for j in np.argsort(-followed, kind="stable")[:_LEADING]]
    shuffled = np.random.default_rng(0).permutation(len(held))
    groups = None if held.groups is None else held.groups[shuffled]
    for column in grid.numbers:
        along = _alike_along(held.X[shuffled, column], residuals[shuffled], groups)
        if along > _BEYOND_CHANCE + np.log(len(grid.numbers)) / 2:
            return True
    views = [inputs, leading] if len(inputs) > _LEADING else [inputs]
    return any(_alike(np.hstack(view), residuals, held.groups) > _BEYOND_CHANCE for view in views)
