"""What a reviewer asks for: repeats, tests and sites."""

import numpy as np
import pandas as pd
import pytest

from protolearn import report
from protolearn.studies import fit_study

pytestmark = pytest.mark.slow


def markers(rows, effect, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    X = pd.DataFrame(
        rng.normal(size=(rows, 3)) + np.outer(y, effect), columns=["age", "tau", "idle"]
    )
    return X.assign(outcome=np.where(y, "ill", "well"))


def test_repeats_steady_the_score_and_do_not_narrow_its_interval(all_repeats):
    frame = markers(90, [0.7, 0.7, 0])
    frame.loc[0, ["age", "tau"]] = 1.7
    once, repeated = fit_study(frame, repeats=1), fit_study(frame)
    widths = [study.scores.auc.high - study.scores.auc.low for study in (once, repeated)]
    assert repeated.summary()["repeats"] > 1 and widths[1] > 0.85 * widths[0]
    assert next(repeated.rows())["wrong"][0] > 0.9 and "nearly always wrong" in report.html_of(
        repeated
    )


def test_a_permutation_test_finds_an_effect_and_no_other():
    real, idle = (
        fit_study(markers(60, [size, 0, 0]), model="glvq", folds=2, repeats=1, permutations=19)
        for size in (3, 0)
    )
    assert real.evidence.p_value == 0.05 < idle.evidence.p_value


def test_added_value_is_that_of_the_other_columns():
    useful, idle = (
        fit_study(markers(400, [1, size, 0]), beyond="age", repeats=1) for size in (1.5, 0)
    )
    assert useful.evidence.added.gain.low > 0 > idle.evidence.added.gain.low
    assert useful.evidence.added.relevances["tau"] > 0.9
    assert '"age" alone does as well' in report.page_of(idle).answer[1]


def test_markers_that_know_only_the_site_are_found_out():
    rng = np.random.default_rng(0)
    site = rng.integers(4, size=400)
    frame = pd.DataFrame(rng.normal(size=(400, 2)) + 2 * site[:, None]).add_prefix("m")
    frame = frame.assign(centre=[f"c{k}" for k in site], ill=rng.random(400) < 0.1 + 0.27 * site)
    plain, within = fit_study(frame, "ill", repeats=1), fit_study(frame, "ill", site="centre")
    assert plain.scores.auc.low > 0.7 and plain.evidence.sites.within.low < 0.5
    assert any('Within each "centre"' in line for line in report.page_of(plain).answer[:3])
    assert within.scores.auc.low < 0.5 and set(within.evidence.sites.differ) == {"m0", "m1"}
    assert "Site by site" in report.html_of(within)


@pytest.mark.parametrize("model", [None, "gmlvq"])
def test_a_near_copy_shares_its_relevance(model):
    frame = markers(300, [0, 2, 0])
    frame.insert(0, "copy", frame.tau + 0.05 * np.random.default_rng(1).normal(size=300))
    first = fit_study(frame, model=model, repeats=1).relevances[0]
    assert set(first.names) == {"tau", "copy"} and first.share.value > 0.8 and first.leads == 1


def test_a_study_and_its_page_do_not_depend_on_the_threads(monkeypatch):
    pages = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        pages.append(report.html_of(fit_study(markers(200, [1, 1, 0]), folds=3)))
    assert pages[0] == pages[1]
