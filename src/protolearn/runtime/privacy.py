"""The floor under everything that describes rows without showing them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FEWEST_ROWS = 5  # that a word, a prototype or a figure must rest on, so that it gives away no row
HIDDEN = "hidden"  # stands for a count, be it small or only hidden beside a small one


def is_few(counts: ArrayLike, fewest: int = FEWEST_ROWS) -> NDArray[np.bool_]:
    """Whether each count is of some rows, but of fewer than `fewest`."""
    return (np.asarray(counts) > 0) & (np.asarray(counts) < fewest)


def hidden_lines(
    counts: ArrayLike, fewest: int, hidden: NDArray[np.bool_] | None = None
) -> NDArray[np.bool_]:
    """The lines of a table of `counts` to hide, besides those that are `hidden` already.

    They are those with a small count, and then the smallest others, until all that a subtraction
    from the columns' totals gives back, the sum of the hidden lines, has no small count either.
    """
    table = np.asarray(counts)
    if table.ndim == 1:
        table = table[:, None]
    is_hidden = np.asarray(is_few(table, fewest).any(axis=1))
    if hidden is not None:
        is_hidden = is_hidden | hidden
    while True:
        is_short = is_few(table[is_hidden].sum(axis=0), fewest)
        helpful = np.flatnonzero(~is_hidden & table[:, is_short].any(axis=1))
        if not len(helpful):
            return is_hidden
        smallest = helpful[table[helpful].sum(axis=1).argmin()]
        is_hidden[smallest] = True


def band_ends(counts: NDArray[np.integer], fewest: int) -> list[int]:
    """Where to cut the lines of `counts` into runs whose sums have no small count, unless a
    column's total is one. Each run ends before its number."""
    if fewest == 1:
        return list(range(1, len(counts) + 1))
    reached = np.cumsum(counts, axis=0).reshape(len(counts), -1)
    is_rest_few = list(np.any(is_few(reached[-1] - reached, fewest), axis=1))
    ends = []
    start = [0] * reached.shape[1]
    for end, (sums, leaves_few) in enumerate(zip(reached.tolist(), is_rest_few), 1):
        if not leaves_few and not any(0 < now - then < fewest for now, then in zip(sums, start)):
            ends.append(end)
            start = sums
    if not ends or ends[-1] != len(counts):
        ends.append(len(counts))
    return ends
