import numpy as np

from protolearn.auto.train.schedule import draws


def test_each_pass_has_the_rows_by_their_weights_in_an_even_shuffle():
    weight = np.array([1.0, 0, 3, 1, 0.5, 0.5])
    passes = draws(weight, 6 * 4000, np.random.default_rng(0)).reshape(-1, 6)
    counts = (passes[:, :, None] == np.arange(6)).sum(axis=1)
    assert (np.abs(counts - weight) < 1).all()
    at_each_place = (passes[:, :, None] == np.arange(6)).mean(axis=0)
    np.testing.assert_allclose(at_each_place, np.tile(weight / 6, (6, 1)), atol=0.03)
