import numpy as np

from protolearn.maps import Lattice


def test_inner_units_of_a_hexagonal_map_have_six_neighbours():
    degree = np.bincount(Lattice.of((11, 7)).edges()[0]).reshape(11, 7)
    assert (degree[1:-1, 1:-1] == 6).all() and degree[0, 0] == 2
    assert set(np.bincount(Lattice.of((4, 5), toroidal=True).edges()[0])) == {6}
    assert list(np.bincount(Lattice.of(4).edges()[0])) == [1, 2, 2, 1]
