import numpy as np
import pandas as pd
import polars
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator

import protolearn as pl
from protolearn.columns.coded import Columns
from protolearn.fitting.inputs import checked_rows, coded_rows, column_index, new_rows


class Reader(BaseEstimator):
    def fit(self, X):
        self.rows_ = checked_rows(self, X, reset=True)
        return self


class CodeReader(Reader):
    _takes_codes = True


FRAME = pd.DataFrame(
    {"dose": np.linspace(0.5, 3, 60), "site": ["arm", "arm", "leg", "arm", "leg", "toe"] * 10}
)
EXPANDED = pd.get_dummies(FRAME).to_numpy(float)
CODES = np.column_stack([FRAME.dose, pd.factorize(FRAME.site)[0]])


@pytest.mark.parametrize("kind, expected", [(Reader, EXPANDED), (CodeReader, CODES)])
def test_every_form_of_a_table_gives_the_same_rows(kind, expected):
    reader = kind().fit(FRAME)
    assert_array_equal(reader.rows_.X, expected)
    other = polars.DataFrame(FRAME.to_dict("list"))
    for X in (FRAME, other, other.lazy(), coded_rows(reader, FRAME), EXPANDED):
        assert_array_equal(new_rows(reader, X).X, expected)
        assert_array_equal(coded_rows(reader, X).array, CODES)


def test_an_unknown_level_is_a_gap():
    rows = new_rows(CodeReader().fit(FRAME), FRAME[:1].assign(site="ear"))
    assert_array_equal(rows.X, [[0.5, np.nan]])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    "X, words",
    [
        (FRAME[:0], "no rows"),
        (CODES, "needs one"),
        (EXPANDED + np.array([np.inf, 0, 0, 0]), '"dose" holds infinity'),
    ],
)
def test_rows_that_cannot_be_read_are_refused(X, words):
    with pytest.raises(pl.InputError, match=words):
        new_rows(Reader().fit(FRAME), X)


def test_a_matrix_is_not_copied_and_the_columns_of_an_earlier_fit_are_forgotten():
    X = np.ones((5, 4), np.float32)
    reader = Reader().fit(FRAME).fit(X)
    assert reader.rows_.X is X and not hasattr(reader, "columns_")


def test_many_rows_stay_on_disk_unless_they_are_needed_in_memory(tmp_path):
    X = np.memmap(tmp_path / "rows", float, "w+", shape=(1001, 2))
    assert checked_rows(Reader(), X, reset=True).is_lazy
    assert not checked_rows(Reader(), X, reset=True, lazy=False).is_lazy
    assert not checked_rows(Reader(), X[:1000], reset=True).is_lazy
    X[-1, 1] = np.inf
    with pytest.raises(pl.InputError, match='"x1" holds infinity'):
        checked_rows(Reader(), X, reset=True)


def test_sparse_rows_stay_sparse_and_have_no_gaps():
    assert sparse.issparse(checked_rows(pl.KMeans(), sparse.eye_array(3), reset=True).X)
    with pytest.raises(pl.InputError, match="Sparse rows"):
        checked_rows(pl.KMeans(), np.nan * sparse.eye_array(3), reset=True)


def test_a_column_is_found_by_its_name_before_its_position():
    columns = Columns.of_numbers(["Age", "0", "pH", "PH"])
    assert [column_index(columns, name) for name in ("age", 0, 2, "PH")] == [0, 1, 2, 3]
    with pytest.raises(pl.InputError, match='no column "ph"'):
        column_index(columns, "ph")
