import numpy as np
import pytest
from sklearn.datasets import load_iris

import protolearn as pl
from protolearn import maps

X, y = load_iris(return_X_y=True)


def test_pak_files(tmp_path):
    path = tmp_path / "file"
    path.write_text("2\n# a remark\n1.5 x cat\nx -2e1\n")
    rows, labels = maps.read_data(path)
    np.testing.assert_array_equal(rows, [[1.5, np.nan], [np.nan, -20]])
    maps.write_data(path, rows, labels)
    assert path.read_text() == "2\n1.5 x cat\nx -20.0\n"

    som = pl.SOM((4, 6)).fit(X).label_units(X, y.astype(str))
    maps.write_codebook(path, som)
    assert path.read_text().startswith("4 hexa 6 4 gaussian\n")
    np.testing.assert_array_equal(maps.read_codebook(path).classify(X), som.classify(X))

    model = pl.GMLVQ().fit(X, y.astype(str))
    with pytest.raises(pl.InputError, match="coordinates"):
        maps.write_codebook(path, model)
    maps.write_codebook(path, model, "model")
    maps.write_data(tmp_path / "data", X, model=model)
    np.testing.assert_array_equal(
        maps.read_codebook(path).predict(maps.read_data(tmp_path / "data")[0]), model.predict(X)
    )
