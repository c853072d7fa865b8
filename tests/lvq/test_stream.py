import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

import protolearn as pl


@pytest.mark.parametrize("kind", [pl.GMLVQ, pl.LVQ1])
def test_partial_fit_learns_from_batches_sorted_by_class(kind):
    (rows, labels), model = load_breast_cancer(return_X_y=True), kind()
    for batch in [
        *np.array_split(np.argsort(labels), 20),
        *np.array_split(np.random.default_rng(0).permutation(569), 20),
    ]:
        model.partial_fit(rows[batch], labels[batch], classes=[0, 1])
    assert model.score(rows, labels) > 0.92
