"""Clusters are compared between samples, and not between their rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

from protolearn.studies import cluster_study
from protolearn.studies.data.sample_shares import holm

pytestmark = pytest.mark.slow


def donors(shift, seed=0):
    rng, parts = np.random.default_rng(seed), []
    for k in range(12):
        kinds = rng.random(150) < rng.uniform(0.2, 0.5) + shift * (k % 2)
        cells = pd.DataFrame(rng.normal(size=(150, 2)) + 6 * kinds[:, None]).add_prefix("cd")
        parts.append(cells.assign(donor=f"D{k}", status="ill" if k % 2 else "well"))
    return pd.concat(parts, ignore_index=True)


def test_samples_are_the_units_of_a_comparison(run):
    donors(0.4).to_csv("cells.csv", index=False)
    found = run("cluster", "cells.csv", "--k=2", "--label=status", "--out=out", "--json").json
    samples = pd.read_csv("out/samples.csv")
    assert (
        list(samples) == ["donor", "rows", "status", "cluster_0", "cluster_1"]
        and len(samples) == 12
    )
    assert found["p_values"]["status"] == pytest.approx([2 * 2 / 924] * 2, rel=0.2)  # 12 choose 6
    grouped, single = (
        cluster_study(donors(0), 2, label="status", group=group) for group in (None, False)
    )
    assert grouped.comparisons["status"].p_values.min() > 0.05
    wide, narrow = (study.summary()["labels"]["status"][0]["ill"] for study in (grouped, single))
    assert wide["high"] - wide["low"] > 3 * (narrow["high"] - narrow["low"])


def test_holms_correction():
    p_values = np.array([0.04, 0.01, 0.03, 0.5])
    np.testing.assert_allclose(holm(p_values), [0.09, 0.04, 0.09, 0.5])
    assert (holm(p_values) >= false_discovery_control(p_values)).all()
