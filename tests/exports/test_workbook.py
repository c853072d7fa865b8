"""A workbook at its full size; the judge of the other tests writes only the rows that it needs."""

import numpy as np
import pandas as pd
import pytest

from protolearn.columns.kinds.number import number_cell
from protolearn.exports import content_of
from protolearn.program.operations import Output, Program
from protolearn.program.readers import NumberReader


@pytest.mark.slow
def test_a_thousand_rows_are_ready(calc, tmp_path):
    program = Program([Output("prediction", 2 * number_cell(NumberReader("x"))[0])])
    path = tmp_path / "m.xlsx"
    path.write_bytes(content_of(program, ".xlsx"))
    frame = pd.DataFrame({"x": np.arange(1000) / 4})
    np.testing.assert_array_equal(calc(path, frame).prediction.astype(float), 2 * frame.x)
