"""Columns of numbers."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl

pytestmark = pytest.mark.filterwarnings("ignore::protolearn.TableWarning")
RNG = np.random.default_rng(0)


@pytest.mark.parametrize("word", ["rotary", "T", "Inf", "-Inf", "136A"])
def test_a_word_among_numbers_has_an_effect_of_its_own(word, tmp_path):
    x, is_word = RNG.uniform(0, 10, 400).round(1), RNG.random(400) < 0.1
    X = pd.DataFrame({"size": np.where(is_word, word, x.astype(str))})
    y = np.where(is_word, 3.0, x) + 0.1 * RNG.normal(size=400)
    pl.save(pl.AutoLVQRegressor().fit(X, y), tmp_path / "m.npz")
    new = pd.DataFrame({"size": [word, "8", "1"]})
    np.testing.assert_allclose(pl.load(tmp_path / "m.npz").predict(new), [3, 8, 1], atol=0.15)
