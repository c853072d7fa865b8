import numpy as np

from protolearn.auto.train.grouping import lloyd_groups


def test_a_centre_without_points_is_dropped_and_the_others_find_their_groups():
    points = np.array([[0.0], [1], [2], [10], [11]])

    def means_of(groups):
        return np.array([points[groups == group].mean(axis=0) for group in np.unique(groups)])

    centres = np.array([[0.0], [99], [1]])
    assert lloyd_groups(points, centres, 3, means_of).tolist() == [0, 0, 0, 1, 1]
