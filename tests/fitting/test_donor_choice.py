import numpy as np
from numpy.testing import assert_allclose

import protolearn as pl
from protolearn.distances.scaler import Scaler
from protolearn.engine.chunks.rows import Rows
from protolearn.fitting.donor_choice import with_donors
from tests.lvq.tables import related


def test_no_donor_gives_away_a_row_or_a_subject():
    X, y = related(200)
    X[0] += 30
    X[1:9] -= 30
    subjects = np.r_[0, [1] * 8, 2:193]
    scaler = pl.GMLVQ().fit(X, y, groups=subjects).codebook_.space.scaler
    assert np.abs(scaler.backward(scaler.donors.points)).max() < 25


def test_a_gap_gets_the_value_of_the_rows_like_it():
    rng = np.random.default_rng(0)
    truth = np.array([[0.0, 10, 5], [10, 0, 5], [20, 20, 0]])
    rows = Rows.of(truth.repeat(100, axis=0) + 0.1 * rng.normal(size=(300, 3)))
    scaler = with_donors(Scaler.of(rows, scale=True), rows)
    gappy = np.where([False, True, False], np.nan, truth)
    assert_allclose(scaler.backward(scaler.forward(gappy)), truth, atol=0.5)
