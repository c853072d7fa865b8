"""What a model's reading of its table makes of its program."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from protolearn import AutoLVQ, InputError, export

from .cases import (
    assert_as_predict,
    fitted,
    new_rows,
)

pytestmark = pytest.mark.slow


def test_a_column_that_predict_does_not_read_is_a_gap(judges):
    """In a file of format 4, the widths of the intervals may rest on such a column."""
    model = fitted("amount, additive")
    model = replace(model, schema=replace(model.schema, spare=("x", "town")))
    rows = new_rows().drop(columns=["x", "town"])
    assert_as_predict(model, rows, judges["sqlite"](model, rows))


def test_a_negative_exposure_has_no_answer(judges):
    frame = new_rows()[:3].assign(span=[2, -2, np.nan])
    found = judges["sqlite"](fitted("count, additive"), frame)
    assert found.prediction.isna().tolist() == [False, True, True]


def test_words_beside_numbers_with_a_unit_are_refused_by_name(tmp_path):
    years = np.arange(300) % 20
    X = pd.DataFrame({"school": [f"{n} yrs" if n else "self-taught" for n in years]})
    with pytest.raises(InputError, match=r'"school".*--category'):
        export(AutoLVQ().fit(X, years > 9), tmp_path / "m.sql")
