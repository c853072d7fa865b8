"""Each sample's share of the groups."""

import numpy as np
import pandas as pd
import pytest

from protolearn.studies.data import sampling
from protolearn.studies.data.sample_shares import _between

pytestmark = pytest.mark.slow


def test_a_streamed_table_has_the_shares_of_all_its_rows(run, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 1000)
    rng = np.random.default_rng(0)  # the command's own seed
    kind = rng.choice(3, 6000, p=[0.5, 0.3, 0.2])
    table = pd.DataFrame(rng.normal(9 * np.eye(3)[kind])).add_prefix("v")
    table.assign(donor=rng.choice(list("abcdef"), 6000)).to_csv("cells.csv", index=False)
    for command in ("cluster", "map"):
        run(command, "cells.csv", "--group=donor", "--stream", f"--out={command}")
        found = pd.read_csv(f"{command}/samples.csv", index_col=0).sort_index()
        expected = pd.crosstab(pd.read_csv("cells.csv").donor, kind)
        assert found["rows"].tolist() == expected.sum(axis=1).tolist()
        np.testing.assert_allclose(
            found.iloc[:, 1:].mul(found["rows"], axis=0), expected, atol=0.01
        )
    assert pd.read_csv("cluster/rows.csv")["certainty"].mean() > 0.99


def test_few_samples_get_exact_p_values():
    rising = np.arange(6.0)
    with_a_tie = np.c_[rising, rising // 2]
    assert _between(with_a_tie, rising, False)[1][0] == pytest.approx(2 / 720)
    assert _between(with_a_tie, rising // 3, True)[1][0] == pytest.approx(2 / 20)
