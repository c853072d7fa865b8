import numpy as np
import pytest

from protolearn.distances.irregular import Partial


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [3, 60])
def test_whole_rows_and_rows_with_gaps_find_their_nearest(count, dtype):
    rng = np.random.default_rng(0)
    rows, W = rng.normal(size=(300, 5)).astype(dtype), rng.normal(size=(count, 5))
    rows[:, 1:][rng.random((300, 4)) < 0.1] = np.nan
    winners = Partial(np.zeros(5)).search.finder(W, rows.dtype)(rows)
    expected = np.nansum((rows[:, None] - W) ** 2, axis=2).argmin(axis=1)
    np.testing.assert_array_equal(winners, expected)
