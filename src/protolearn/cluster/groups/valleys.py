"""Valleys: stretches of a line where there are fewer rows than on both sides."""

import numpy as np

from ...engine import Array
from .partitions import means_of, within

_BINS_OF_A_COLUMN = 64  # so that even the narrowest window moves on by whole bins
_WIDTHS = 16, 8, 4  # of the windows, in bins: wide for a shallow valley, narrow for a sharp one
_STEPS = 4  # by which a window moves on by its width, so that no valley falls between two
_TRIMMED = 200  # one value in so many is left out at each end, lest tails take up the bins
_SURE = 3.3  # standard errors, which an even stretch reaches about once in a hundred times

_BINS = 20  # between two means; half as many again lie beyond each, so that rims are whole
_WINDOW = 6  # bins; wide enough to hold some rows, and narrow enough to fit between two groups
_BETWEEN = slice(11, 24)  # the windows that lie between the means


def _dips(counts: Array) -> Array:
    """By how many standard errors each count along the last axis is below both of its rims."""
    from_right = np.maximum.accumulate(counts[..., ::-1], axis=-1)[..., ::-1]
    rims = np.minimum(np.maximum.accumulate(counts, axis=-1), from_right)
    return (rims - counts) / np.sqrt(rims + counts + 1)


def _in_windows(heights: Array, width: int, step: int = 1) -> Array:
    """The sums of so many bins along the last axis."""
    reached = np.cumsum(np.insert(heights, 0, 0, axis=-1), axis=-1)
    return (reached[..., width:] - reached[..., :-width])[..., ::step]


def have_valleys(columns: Array) -> Array:
    """For each column, whether it has a valley by itself."""
    ordered = np.sort(columns, axis=0)
    counts = (~np.isnan(columns)).sum(axis=0)
    each = np.arange(len(counts))
    trimmed = counts // _TRIMMED
    low, high = ordered[trimmed, each], ordered[counts - 1 - trimmed, each]
    margin = max(_WIDTHS) // 2
    length = _BINS_OF_A_COLUMN + 2 * margin
    places = (ordered - low) / np.where(high > low, high - low, 1) * _BINS_OF_A_COLUMN + margin
    is_inside = (places >= 0) & (places < length)
    cells = (each * length + np.where(is_inside, places, 0).astype(int))[is_inside]
    heights = np.bincount(cells, minlength=len(each) * length).reshape(-1, length)
    dips = [_dips(_in_windows(heights, width, width // _STEPS)).max(axis=1) for width in _WIDTHS]
    return np.max(dips, axis=0) > _SURE


def discriminants(points: Array, labels: Array) -> Array:
    """(coordinates, groups). The difference of two columns is Fisher's direction between those
    groups, under a covariance that is shrunk more where rows are few."""
    spread = within(points, labels)
    spread += np.eye(len(spread)) * spread.trace() / len(points)
    return np.linalg.solve(spread, means_of(points, labels).T)


def squared_distances(products: Array) -> Array:
    """Between the groups' means, from the products of each mean with each discriminant."""
    own = products.diagonal()
    return (own[:, None] + own - 2 * products).clip(1e-12)


def dips_between(points: Array, labels: Array, first: Array, second: Array) -> Array:
    """For pairs of groups, how far their rows thin out between them, in standard errors."""
    means = means_of(points, labels)
    count = len(means)
    directions = discriminants(points, labels)
    scores = points @ directions
    of_means = means @ directions
    apart = squared_distances(of_means)
    scores -= of_means[labels]
    # A row's place on the way to each other group is 0 at its own mean, and 1 at that one's.
    places = (scores - np.take_along_axis(scores, labels[:, None], axis=1)) / apart[labels]
    length = 2 * _BINS + 2  # the first and the last bin take the rows that lie further out
    bins = ((places + 0.5) * _BINS + 1).clip(0, length - 1).astype(int)
    cells = (labels[:, None] * count + np.arange(count)) * length + bins
    heights = np.bincount(cells.ravel(), minlength=count**2 * length).reshape(count, count, length)
    # The second group's rows come the other way, so their bins are reversed.
    of_pairs = heights[first, second, 1:-1] + heights[second, first, -2:0:-1]
    return _dips(_in_windows(of_pairs, _WINDOW))[:, _BETWEEN].max(axis=1)
