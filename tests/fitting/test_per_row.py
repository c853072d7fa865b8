import numpy as np
import pytest

import protolearn as pl
from protolearn.fitting.per_row import group_numbers, numeric_target, time_ranks


@pytest.mark.parametrize(
    "groups, numbers",
    [
        ([7, 3, 7, 3], [0, 1, 0, 1]),
        (["a", None, "a", None], [0, 1, 0, 3]),
        ([np.nan, 2, np.nan, 2], [0, 1, 2, 1]),
    ],
)
def test_a_row_without_a_group_is_one_by_itself(groups, numbers):
    assert group_numbers(groups, 4).tolist() == numbers


DAYS = ["2021-03-01", "2020-12-31", "2021-03-01", "2021-01-15"]


@pytest.mark.parametrize(
    "time", [[10, -1, 10, 9], ["10", "-1", "10", "9"], DAYS, np.array(DAYS, "M8[D]")]
)
def test_times_are_ranked_by_what_they_mean(time):
    assert time_ranks(time, 4).tolist() == [2, 0, 2, 1]


def test_a_missing_time_and_a_wrong_length_are_refused():
    with pytest.raises(pl.InputError, match="position 1"):
        time_ranks([1, np.nan], 2)
    with pytest.raises(pl.InputError, match="groups has 2 entries, but there are 3 rows"):
        group_numbers([1, 2], 3)


@pytest.mark.parametrize(
    "y, words", [(None, "requires y"), ([1], "2 rows"), (["a", "b"], "needs numbers")]
)
def test_a_target_needs_a_number_for_each_row(y, words):
    with pytest.raises(pl.InputError, match=words):
        numeric_target(pl.RBFNetworkRegressor(), y, 2)
