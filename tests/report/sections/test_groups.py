"""Clusters and regions, described by their rows."""

import numpy as np
import pandas as pd
import pytest

from protolearn import report
from protolearn.studies.cluster.study import cluster_study
from protolearn.studies.map import map_study

pytestmark = pytest.mark.slow


def test_a_profile_counts_gaps_and_a_gtm_shows_possible_cases(run):
    rng, is_far = np.random.default_rng(0), np.arange(111) < 11
    soil = np.where(
        np.arange(111) == 0, "peat", np.where(is_far, None, rng.choice(["clay", "sand"], 111))
    )
    frame = pd.DataFrame(
        {"mass": rng.lognormal(size=111), "x": 30 * is_far + rng.normal(size=111), "soil": soil}
    )
    page = report.html_of(cluster_study(frame, 2, settings={"scale": False}))
    assert "soil is empty in 91%" in page and "peat in 100%" not in page
    found = map_study(frame, method="gtm", scale="standard").model.prototypes_
    assert (
        found[:, 0].min() > 0
        and np.allclose(found[:, 2:].sum(axis=1), 1)
        and found[:, 2:].min() >= 0
    )
