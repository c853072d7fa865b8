import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.metrics import pairwise
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import protolearn as pl
from protolearn import kernels as k
from protolearn.kernels.embedding import embedded

pytestmark = pytest.mark.slow

WORDS = st.lists(st.text("abé", max_size=7), min_size=1, max_size=4)
MODELS = [
    k.SubpolynomialSVC(forms=("plain", 0.5), C=10),
    k.KernelGLVQ(),
    k.RelationalGLVQ(),
    k.MedianGLVQ(),
]


def enumerated(word, length, decay):
    features = Counter()
    for at in combinations(range(len(word)), length):
        features["".join(word[i] for i in at)] += decay ** (at[-1] - at[0] + 1)
    return features


def gram(A, B):
    return [[sum(a[key] * b[key] for key in a) for b in B] for a in A]


@given(WORDS, WORDS, st.integers(1, 4), st.floats(0.1, 1))
def test_subsequence_kernel_equals_enumeration(A, B, length, decay):
    a, b = ([enumerated(word, length, decay) for word in words] for words in (A, B))
    np.testing.assert_allclose(k.Subsequence(length, decay)(A, B), gram(a, b), rtol=1e-10)
    np.testing.assert_allclose(k.Subsequence(length, decay)(A), gram(a, a), rtol=1e-10)


@given(WORDS, WORDS, st.integers(1, 5))
def test_spectrum_kernel_equals_counting(A, B, n):
    a, b = (
        [Counter(w[i : i + n] for i in range(len(w) - n + 1)) for w in words] for words in (A, B)
    )
    np.testing.assert_array_equal(k.Spectrum(n)(A, B), gram(a, b))


def test_long_strings_and_high_orders_stay_right():
    counted = k.Subsequence(280, 1.0).log(["a" * 560])[0, 0]
    assert counted == pytest.approx(2 * math.log(math.comb(560, 280)), rel=1e-9) and counted > 709
    gapped = k.Subsequence(2, 0.01).log(["a" + "x" * 400 + "b"], ["ab"])[0, 0]
    assert gapped == pytest.approx(404 * math.log(0.01), rel=1e-9)
    with pytest.raises(pl.InputError, match="normalize"):
        k.Subsequence(100, 0.01)(["ab" * 60])
    assert k.Subsequence(100, 0.01, normalize=True)(["ab" * 60])[0, 0] == pytest.approx(1)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_vector_kernels_equal_scikit_learns(form):
    A, B = np.random.default_rng(0).random((2, 9, 4))
    np.testing.assert_allclose(k.Linear()(form(A), form(B)), A @ B.T)
    np.testing.assert_allclose(
        k.Polynomial(4, 2, 1)(form(A), form(B)), pairwise.polynomial_kernel(A, B, 4, 2, 1)
    )
    np.testing.assert_allclose(k.RBF(0.7)(form(A), form(B)), pairwise.rbf_kernel(A, B, 0.7))


def test_the_empirical_map_is_centred_and_scaled_on_the_training_rows():
    A, B = np.random.default_rng(0).standard_normal((2, 30, 5))
    mapping = k.EmpiricalKernelMap("linear", exponent=0.5).fit(A)
    S, T = (np.sign(M @ A.T) * np.abs(M @ A.T) ** 0.5 for M in (A, B))
    np.testing.assert_allclose(
        mapping.transform(B), (T - S.mean(axis=0)) / np.sqrt(S.var(axis=0).sum())
    )
    assert k.EmpiricalKernelMap(n_landmarks=7).fit(A).transform(B).shape == (30, 7)


def almost_orthogonal(n, seed):
    rng = np.random.default_rng(seed)
    y = (np.arange(n) % 4 == 0) * 1
    signal = 0.12 * (rng.standard_normal((n, 20)) + 1.5 * y[:, None])
    return sparse.hstack([signal, sparse.random(n, 20_000, 0.01, rng=rng)]).tocsr(), y


def test_the_svm_cures_a_large_diagonal_by_itself():
    (X, y), (T, truth) = almost_orthogonal(60, 0), almost_orthogonal(200, 1)
    plain, chosen = k.SubpolynomialSVC(forms="plain").fit(X, y), k.SubpolynomialSVC().fit(X, y)
    assert chosen.dominance_ > 30 and chosen.chosen_.form < 1
    assert chosen.score(T, truth) > plain.score(T, truth) + 0.05


def test_the_plain_form_is_the_usual_svm():
    X, y = load_iris(return_X_y=True)
    X, y = X[50:], y[50:]
    ours = k.SubpolynomialSVC(k.RBF(0.5), forms="plain", C=3).fit(X, y).decision_function(X)
    np.testing.assert_allclose(ours, SVC(C=3, gamma=0.5).fit(X, y).decision_function(X), atol=5e-3)


def test_transduction():
    X, y = load_iris(return_X_y=True)
    K = k.RBF()(np.vstack([X[::2], X[1::2]]))
    np.testing.assert_allclose(k.spectral(K, np.square), K @ K, atol=1e-8)
    np.testing.assert_allclose(k.shrink_root(K, 1), K, atol=1e-8)
    assert (k.transduce(K + 50 * np.eye(150), y[::2]) == y[1::2]).mean() > 0.85


def test_relational_distances_are_those_of_the_mixed_vectors():
    X, y = load_iris(return_X_y=True)
    D = cdist(X, X[::2], "sqeuclidean")
    model = k.RelationalGLVQ(kernel="precomputed").fit(D[::2], y[::2])
    expected = cdist(X, model.coefficients_ @ X[::2], "sqeuclidean")
    np.testing.assert_allclose(model.prototype_distances(D), expected, atol=1e-7)
    assert model.score(D[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize("values", [[1e-6, 1, 9], [-0.01, 1, 9], range(1, 30), range(1, 40)])
def test_an_embedding_keeps_the_euclidean_part_whatever_the_rank(values):
    rng, values = np.random.default_rng(0), np.array(values)
    axes = rng.normal(size=(40, len(values)))
    axes = np.linalg.qr(axes - axes.mean(axis=0))[0]
    rows = np.r_[axes, rng.normal(size=(5, len(values)))]
    coordinates, mixtures = embedded(rows * values @ axes.T, np.arange(40))
    np.testing.assert_allclose(coordinates @ coordinates.T, rows * values.clip(0) @ rows.T, 0, 1e-7)
    shortest = coordinates @ np.linalg.pinv(coordinates[:40], 1e-7)
    np.testing.assert_allclose(mixtures(coordinates), shortest, atol=1e-6)


def test_no_swap_of_a_median_prototype_lowers_its_cost():
    X, y = load_iris(return_X_y=True)
    D = cdist(X, X, "sqeuclidean")
    model = k.MedianGLVQ(kernel="precomputed").fit(D, y)

    def cost(rows):
        is_correct = y[rows] == y[:, None]
        J, K = (np.where(s, D[:, rows], np.inf).min(axis=1) for s in (is_correct, ~is_correct))
        return np.logaddexp(0, model.steepness * (J - K) / (J + K)).mean() / model.steepness

    chosen = model.prototype_rows_
    swaps = [np.where(y[chosen] == y[row], row, chosen) for row in range(len(X))]
    assert model.history_[-1] == pytest.approx(cost(chosen))
    assert min(map(cost, swaps)) == pytest.approx(cost(chosen))


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_strings_are_classified_and_models_saved(model, tmp_path):
    rng = np.random.default_rng(0)
    words = [
        "".join(np.where(rng.random(12) < 0.2, "x", list(stem)))
        for stem in ["prototypical", "relevanceset"] * 20
    ]
    y = ["p", "r"] * 20
    pl.save(model.fit(words[:30], y[:30]), tmp_path / "m.npz")
    np.testing.assert_array_equal(
        pl.load(tmp_path / "m.npz").predict_proba(words), model.predict_proba(words)
    )
    assert model.score(words[30:], y[30:]) == 1
    if isinstance(model, k.MedianGLVQ):
        assert sorted(model.anchors_.rows) == sorted(words[i] for i in model.prototype_rows_)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model", [*MODELS, k.EmpiricalKernelMap()], ids=lambda model: type(model).__name__
)
def test_check_estimator(model):
    results = check_estimator(model, on_fail=None)
    assert not {
        r["check_name"]: str(r["exception"])[:400] for r in results if r["status"] == "failed"
    }
