"""What all kernel estimators promise."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

import protolearn as pl
from protolearn import kernels as k

pytestmark = pytest.mark.slow

MODELS = [
    k.SubpolynomialSVC(forms=("plain", 0.5), C=10),
    k.KernelGLVQ(),
    k.RelationalGLVQ(),
    k.MedianGLVQ(),
]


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
