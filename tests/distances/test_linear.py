import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine
from sklearn.neighbors import NeighborhoodComponentsAnalysis

import protolearn as pl
from protolearn import distances
from protolearn.distances.space import Space
from protolearn.engine.chunks.rows import Rows

X, y = load_wine(return_X_y=True)


def test_the_functional_distance_integrates_the_derivative():
    t = np.linspace(0, 1, 80)
    space, rows = Space.of(
        Rows.of(np.array([t**2, 5 + 0 * t, t])), distances.Functional(derivative=1)
    )
    np.testing.assert_allclose(
        space.distance.pairwise(rows.X, rows.X)[0], [0, 4 / 3, 1 / 3], atol=1e-4
    )


def test_nca_serves_as_a_distance(tmp_path):
    Z = X / X.std(axis=0)
    nca = NeighborhoodComponentsAnalysis(2, random_state=0).fit(Z, y)
    model = pl.KNeighborsClassifier(distance=nca).fit(Z, y)
    pl.save(model, tmp_path / "m.npz")
    expected = np.sort(cdist(nca.transform(Z), nca.transform(Z)))[:, :5]
    np.testing.assert_allclose(pl.load(tmp_path / "m.npz").kneighbors(Z)[0], expected, atol=1e-6)
