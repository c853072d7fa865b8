import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

from protolearn.fitting.named import Named


def test_the_users_columns_keep_their_names_and_their_index():
    X = pd.DataFrame({"base": [0, 0], "dose": [0, 0]}, index=["p", "q"])
    frame = Named.of(["base", "dose"], X).frame({"base": np.array([7, 8])}, np.eye(2))
    assert frame.index.tolist() == ["p", "q"] and list(frame.columns[1:]) == ["base", "dose"]
    assert_array_equal(frame, [[7, 1, 0], [8, 0, 1]])
