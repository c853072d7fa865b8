from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_wine

import protolearn as pl
from protolearn.engine.chunks.rows import Rows
from protolearn.lvq.mean_cost import _pulled_sums, pulled_sums

WINE = load_wine(return_X_y=True)


@pytest.mark.parametrize("dtype, tolerance", [(np.float64, 1e-9), (np.float32, 1e-3)])
@pytest.mark.parametrize("model", [pl.GLVQ(), pl.GRLVQ(2), pl.GMLVQ(), pl.GMLVQ(3)], ids=str)
def test_the_compiled_pass_agrees_with_the_plain_one(model, dtype, tolerance):
    X, y = np.tile(WINE[0], (3, 1)), np.tile(WINE[1], 3)
    book = model.set_params(max_iter=3).fit(X, y).codebook_
    rows = Rows.of(book.space.forward(X), y, np.linspace(0.5, 2, len(y)))
    given = book.space.distance, book.W, book.labels, model._rule, book.offsets + 0.1
    compiled = pulled_sums(replace(rows, X=rows.X.astype(dtype)), *given)
    for ours, plain in zip(compiled, _pulled_sums(rows.chunk(), *given), strict=True):
        np.testing.assert_allclose(ours, plain, atol=tolerance * np.abs(plain).max(initial=1))
