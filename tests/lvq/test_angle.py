import numpy as np
import pytest

import protolearn as pl
from protolearn.distances.dilution import Dilution
from protolearn.distances.learned_angle import Angle


def urine(n=300, seed=0, dilution=1.0):
    """Two of eight steroids tell three classes apart, at any `dilution`."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    amounts = np.geomspace(0.1, 500, 8) * rng.lognormal(0, 0.12, (n, 8))
    amounts[:, 0] *= np.where(y == 1, 1.7, 1)
    amounts[:, 5] *= np.where(y == 2, 0.6, 1)
    return amounts * rng.lognormal(0, dilution, (n, 1)), y


def with_gaps(X, share=0.2):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def test_the_gradients_agree_with_finite_differences():
    rng, angle = np.random.default_rng(0), Angle()
    angle.dilution_, angle.mean_ = Dilution(np.array([1, 2, 0.5, 0, 0])), rng.random(5)
    X, W = angle.embed(rng.standard_normal((9, 5))), rng.standard_normal((4, 5))
    omega, pull = rng.standard_normal((3, 5)), rng.standard_normal((9, 4))

    def cost(W, omega):
        return (pull * angle.with_weights(omega).pairwise(X, W)).sum()

    by_prototypes, by_omega = angle.with_weights(omega).gradients(X, W, pull)
    for _ in range(5):
        dW, dO = 1e-6 * rng.standard_normal(W.shape), 1e-6 * rng.standard_normal(omega.shape)
        change = (cost(W + dW, omega + dO) - cost(W - dW, omega - dO)) / 2
        assert change == pytest.approx((by_prototypes * dW).sum() + (by_omega * dO).sum(), rel=1e-6)


def test_the_distance_is_that_of_the_angle():
    X, y = urine()
    model = pl.AngleGMLVQ().fit(X, y)
    gain, matrix = model.codebook_.space.scaler.gain, model.relevance_matrix_
    Z, W = X * gain, model.prototypes_ * gain
    lengths = [np.sqrt(np.einsum("ni,ij,nj->n", A, matrix, A)) for A in (Z, W)]
    cosines = Z @ matrix @ W.T / np.outer(*lengths)
    expected = model.sharpness_ * (2 - 2 * cosines) + model.offsets_
    np.testing.assert_allclose(model.prototype_distances(X), expected, atol=1e-7)
    projected = model.transform(X) @ model.transform(model.prototypes_).T
    np.testing.assert_allclose(projected, cosines, atol=1e-9)
    why, D = model.explain(X), np.sort(expected, axis=1)
    np.testing.assert_allclose(why.base + why.margin, np.diff(D[:, :2])[:, 0] / D[:, :2].sum(1))


@pytest.mark.parametrize("share", [0, 0.2])
def test_dilution_changes_no_answer_and_gmlvq_is_worse(share):
    (X, y), (new, truth) = urine(dilution=1.5), urine(seed=1, dilution=1.5)
    X, new = with_gaps(X, share), with_gaps(new, share)
    model, factors = pl.AngleGMLVQ().fit(X, y), np.geomspace(1e-4, 1e4, len(new))[:, None]
    np.testing.assert_allclose(model.predict_proba(new * factors), model.predict_proba(new))
    assert model.score(new, truth) > (0.8 if share else 0.94)
    assert model.score(new, truth) > pl.GMLVQ().fit(X, y).score(new, truth) + 0.05


def test_the_training_rows_dilution_changes_little():
    plain, diluted = (pl.AngleGMLVQ().fit(*urine(dilution=spread)) for spread in (0, 2))
    np.testing.assert_allclose(plain.relevances_, diluted.relevances_, atol=0.02)
    assert set(np.argsort(-plain.relevances_)[:2]) == {0, 5}


def test_a_row_of_zeros_and_columns_of_mostly_zeros_do_no_harm():
    X, y = urine()
    X[3], X[5:, 2], X[::2, 3] = 0, 0, 0
    model = pl.AngleGMLVQ().fit(X, y)
    assert np.isfinite(model.predict_proba(X)).all() and model.score(X, y) > 0.85


def test_nonsense_is_far_and_a_dilution_is_not():
    X, y = urine()
    model = pl.AngleGMLVQ().fit(X, y)
    assert model.is_far(X[:, ::-1]).all() and model.is_far(-X).all()
    assert model.is_far(1e3 * X).mean() < 0.02


def test_prototypes_and_undiluted_rows_share_one_total():
    X, y = urine(dilution=1.5)
    model = pl.AngleGMLVQ().fit(X, y)
    rows = model.undiluted(X).array
    np.testing.assert_allclose(model.predict_proba(rows), model.predict_proba(X))
    np.testing.assert_allclose(
        model.prototypes_, [rows[y == c].mean(0) for c in range(3)], rtol=0.1
    )
