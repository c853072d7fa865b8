"""Matrices for `distance="precomputed"`. `others` are the training items, if they differ."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..engine import Array
from ..runtime.extras import needing

if TYPE_CHECKING:
    from networkx import Graph

Item = TypeVar("Item")


def edit_distances(
    strings: Sequence[str] | Array, others: Sequence[str] | Array | None = None
) -> Array:
    """The fewest insertions, deletions and substitutions (Levenshtein), by RapidFuzz.

    Parameters
    ----------
    strings : sequence of str
        The strings.
    others : sequence of str, optional
        What to compare them with; by default each other.

    Returns
    -------
    ndarray of shape (items, others)
        The dissimilarities.
    """
    with needing("strings", "The edit distance"):
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import cdist

    others = strings if others is None else others
    return cdist(
        list(strings), list(others), scorer=Levenshtein.distance, dtype=np.float64, workers=-1
    )


def dtw_distances(
    series: Sequence[ArrayLike],
    others: Sequence[ArrayLike] | None = None,
    window: int | None = None,
) -> Array:
    """The least summed squared difference under dynamic time warping, by DTAIDistance.

    Series are (steps,) or (steps, columns), of any lengths. A shift stays below `window` steps.

    Parameters
    ----------
    series : sequence of array-like
        The series.
    others : sequence of array-like, optional
        What to compare them with; by default each other.
    window : int, optional
        By default any shift is allowed.

    Returns
    -------
    ndarray of shape (items, others)
        The dissimilarities.
    """
    with needing("warping", "Dynamic time warping"):
        from dtaidistance import dtw_ndim

    n = len(series)
    arrays = [np.array(steps, float) for steps in _joined(series, others)]
    both = [steps.reshape(len(steps), -1) for steps in arrays]
    block = None if others is None else ((0, n), (n, len(both)))
    distances = dtw_ndim.distance_matrix_fast(
        both, window=window, block=block, compact=others is not None
    )
    return np.reshape(distances, (n, -1)) ** 2


def graph_distances(
    graphs: Sequence["Graph"],
    others: Sequence["Graph"] | None = None,
    label: str | None = None,
    depth: int = 3,
) -> Array:
    """The squared distance between NetworkX graphs' counts of neighbourhoods, up to `depth` steps
    wide (Shervashidze and others, 2011). `label` names a node attribute to tell nodes apart.

    Parameters
    ----------
    graphs : sequence of networkx.Graph
        The graphs.
    others : sequence of networkx.Graph, optional
        What to compare them with; by default each other.
    label : str, optional
        By default only the structure counts.
    depth : int, default=3
        The widest neighbourhood.

    Returns
    -------
    ndarray of shape (items, others)
        The dissimilarities.
    """
    with needing("graphs", "The distance between graphs"):
        from networkx import weisfeiler_lehman_subgraph_hashes as hashes
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.metrics.pairwise import euclidean_distances

    def counts(graph: "Graph") -> Counter[str]:
        with warnings.catch_warnings(action="ignore"):  # that hashes differ between its versions
            by_node = hashes(graph, node_attr=label, iterations=depth, include_initial_labels=True)
        return Counter(
            f"{level}:{code}" for codes in by_node.values() for level, code in enumerate(codes)
        )

    X = DictVectorizer().fit_transform(map(counts, _joined(graphs, others)))
    of_others = X if others is None else X[len(graphs) :]
    return euclidean_distances(X[: len(graphs)], of_others, squared=True)


def _joined(items: Sequence[Item], others: Sequence[Item] | None) -> list[Item]:
    return list(items) if others is None else [*items, *others]
