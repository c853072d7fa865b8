import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from protolearn.distances import Euclidean
from protolearn.distances.scaler import Scaler
from protolearn.distances.space import Space
from protolearn.engine.chunks.rows import Rows
from protolearn.fitting.codebook import Codebook

RNG = np.random.default_rng(0)
X = RNG.normal([0, 50, -3], [1, 20, 0.1], (300, 3))
ROWS = Rows.of(X)
PROTOTYPES = X[:5]
LABELS = np.array([0, 0, 2, 2, 2])  # class 1 has none


def codebook_and_distances(offsets):
    space = Space(Scaler.of(ROWS, scale=True), Euclidean())
    D = cdist(X, PROTOTYPES, "seuclidean", V=X.var(axis=0)) ** 2
    book = Codebook(space, space.forward(PROTOTYPES), LABELS, offsets)
    return book, D if offsets is None else D + offsets


@pytest.mark.parametrize("offsets", [None, np.array([0, 0, 2.0, 2, 2])])
def test_every_search_agrees_with_all_distances(offsets):
    book, D = codebook_and_distances(offsets)
    assert_allclose(book.prototypes, PROTOTYPES)
    assert_allclose(book.distances(ROWS), D, atol=1e-9)
    assert_array_equal(book.nearest(ROWS), D.argmin(axis=1))
    winners, least = book.assign(ROWS)
    assert_array_equal(winners, D.argmin(axis=1))
    assert_allclose(least, D.min(axis=1), atol=1e-9)
    by_class = np.column_stack([D[:, :2].min(axis=1), np.full(300, np.inf), D[:, 2:].min(axis=1)])
    assert_allclose(book.class_distances(ROWS, 3), by_class, atol=1e-9)


def test_neighbours_and_the_nearest_of_a_rows_own_class():
    book, D = codebook_and_distances(None)
    index, _ = book.neighbours(ROWS, 2)
    assert_array_equal(index, D.argsort(axis=1)[:, :2])
    embedded = Rows.of(book.space.forward(X), np.full(300, 2))
    assert_array_equal(book.nearest_own(embedded), 2 + D[:, 2:].argmin(axis=1))
