import numpy as np
import pandas as pd
import polars
import pytest
from numpy.testing import assert_array_equal

import protolearn as pl
from protolearn.fitting.follow_ups import follow_up_columns, with_numbered_causes

EVENT = [True, False, True]
TIME = [2.5, 7.0, 1.0]


@pytest.mark.parametrize(
    "y",
    [
        np.column_stack([EVENT, TIME]),
        np.column_stack([TIME, EVENT]),
        np.array(list(zip(EVENT, TIME)), [("event", bool), ("time", float)]),
        pd.DataFrame({"time": TIME, "event": EVENT}),
        polars.DataFrame({"event": ["TRUE", "false", "True"], "time": TIME}),
    ],
)
def test_the_status_is_found_in_any_form_and_order(y):
    assert [column.to_list() for column in follow_up_columns(y)] == [EVENT, TIME]


@pytest.mark.parametrize("y, words", [(TIME, "two columns"), (np.c_[TIME, TIME], "must be True")])
def test_times_alone_are_refused(y, words):
    with pytest.raises(pl.InputError, match=words):
        follow_up_columns(y)


def test_causes_are_numbered_as_in_training():
    y = pd.DataFrame({"status": ["died", "alive", "relapse"], "time": TIME})
    levels, causes = ["alive", "died", "relapse"], ["relapse", "died"]
    assert_array_equal(with_numbered_causes(y, levels, causes), np.c_[[2, 0, 1], TIME])
    with pytest.raises(pl.InputError, match="as in training"):
        with_numbered_causes(y.assign(status="lost"), levels, causes)
