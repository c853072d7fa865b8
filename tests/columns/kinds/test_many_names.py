"""Columns of very many levels."""

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::protolearn.TableWarning")
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=1200)


@pytest.mark.slow
def test_many_levels_share_strength_by_their_words_and_noise_gets_no_relevance(scored):
    rng = np.random.default_rng(0)
    is_senior, x = rng.random(1200) < 0.5, rng.normal(size=1200)
    jobs = [
        f"{'senior' if senior else 'junior'} trade{k}"
        for senior, k in zip(is_senior, rng.integers(400, size=1200))
    ]
    X = pd.DataFrame(
        {"job": jobs, "x": x, "noise": [f"L{k}" for k in rng.integers(450, size=1200)]}
    )
    model, score = scored(X, 3 * is_senior + x + 0.5 * NOISE)
    assert score > 0.9 and model.relevances_[2] < 0.01
