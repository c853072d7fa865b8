"""Valleys: stretches of a line where there are fewer rows than on both sides."""

import numpy as np

from ...engine import Array
from .partitions import means_of, within

_BINS_OF_A_COLUMN = 64
_WIDTHS = 16, 8, 4  # of the windows on a column, in those bins
_STEPS = 4  # by which such a window moves on by its width
_TRIMMED = 200  # one value in so many is left out of the range, at each end
_SURE = 3.3  # standard errors, which an even stretch reaches about once in a hundred times

_BINS = 20  # between two means; half as many again lie beyond each
_WINDOW = 6  # bins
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
    ordered, counts = np.sort(columns, axis=0), (~np.isnan(columns)).sum(axis=0)
    each, trimmed = np.arange(len(counts)), counts // _TRIMMED
    low, high = ordered[trimmed, each], ordered[counts - 1 - trimmed, each]
    margin = max(_WIDTHS) // 2
    length = _BINS_OF_A_COLUMN + 2 * margin
    places = (ordered - low) / np.where(high > low, high - low, 1) * _BINS_OF_A_COLUMN + margin
    is_inside = (places >= 0) & (places < length)
    cells = (each * length + np.where(is_inside, places, 0).astype(int))[is_inside]
    heights = np.bincount(cells, minlength=len(each) * length).reshape(-1, length)
    dips = (_dips(_in_windows(heights, width, width // _STEPS)).max(axis=1) for width in _WIDTHS)
    return np.max(list(dips), axis=0) > _SURE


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
    means, directions = means_of(points, labels), discriminants(points, labels)
    count, scores, of_means = len(means), points @ directions, means @ directions
    apart = squared_distances(of_means)
    scores -= of_means[labels]
    # A row's place on the way to each other group is 0 at its own mean, and 1 at that one's.
    places = (scores - np.take_along_axis(scores, labels[:, None], axis=1)) / apart[labels]
    length = 2 * _BINS + 2
    bins = ((places + 0.5) * _BINS + 1).clip(0, length - 1).astype(int)
    cells = (labels[:, None] * count + np.arange(count)) * length + bins
    heights = np.bincount(cells.ravel(), minlength=count**2 * length).reshape(count, count, length)
    of_pairs = heights[first, second, 1:-1] + heights[second, first, -2:0:-1]
    return _dips(_in_windows(of_pairs, _WINDOW))[:, _BETWEEN].max(axis=1)
