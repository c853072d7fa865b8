import numpy as np

from protolearn.distances.log_scaler import EvenScaler
from protolearn.engine.chunks.rows import Rows


def test_on_even_scales_two_levels_differ_as_two_rows_do_in_a_number():
    rng = np.random.default_rng(0)
    level = rng.choice(4, 3000, p=[0.6, 0.3, 0.09, 0.01])
    X = np.column_stack([level + rng.normal(size=3000), level == 0, np.eye(4)[level]])
    Z = EvenScaler.among(Rows.of(X), np.array([0, 0, 4, 4, 4, 4])).forward(X)
    apart = (Z[level == 0][0] - Z[level == 3][0]) ** 2
    np.testing.assert_allclose([2 * Z[:, 0].var(), apart[1], apart[2:].sum()], 2, rtol=1e-3)
