"""A column that gives the target away is named."""

from functools import cache

import numpy as np
import pytest

from protolearn import report
from protolearn.studies import fit_study

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def honest_study(patients):
    """The study of the patients' class or cost, without a giveaway."""
    X, y, cost = patients()

    @cache
    def study(is_number):
        return fit_study(X.assign(target=cost if is_number else y), folds=3)

    return study


@pytest.mark.parametrize("kind", ["category", "gap", "number"])
def test_a_giveaway_is_named_first_with_the_score_without_it(patients, honest_study, kind):
    X, y, cost = patients()
    leak = {
        "category": np.where(y == "ill", "ward", "home"),
        "gap": np.where(y == "ill", X.age, np.nan),
        "number": cost * 1.19,
    }
    study = fit_study(X.assign(later=leak[kind], target=cost if kind == "number" else y), folds=3)
    first = report.page_of(study).answer[0]
    honest = honest_study(is_number=kind == "number")
    assert '"later" gives the target away' in first and study.leak.without.main.alone in first
    assert honest.leak is None and study.leak.without.main.value == pytest.approx(
        honest.scores.main.value, rel=0.05
    )
