"""Whether the first row is a header."""

import numpy as np
import pandas as pd

from .doses import read


def test_wavelengths_are_a_header_and_a_first_row_is_not(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.random((20, 5)).round(3), columns=[400, 402, 404, 406, 408])
    assert (
        read(tmp_path, rows.to_csv(index=False)).shape
        == read(tmp_path, rows.to_csv(index=False, header=False)).shape
        == (20, 5)
    )
