"""Columns with several answers in a cell."""

import numpy as np
import pandas as pd
import pytest

from protolearn.studies import cluster_study

pytestmark = pytest.mark.filterwarnings("ignore::protolearn.TableWarning")
RNG = np.random.default_rng(0)
WHEN = pd.Timestamp("2020") + pd.to_timedelta(RNG.integers(24 * 730, size=1200), "h")
NOISE = RNG.normal(size=1200)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options, joint", [(["Bus", "Bike", "Car", "Tram"], ";"), (list("1357"), ",")]
)
def test_each_of_several_answers_counts_by_itself(options, joint, scored):
    chosen = np.random.default_rng(0).random((1200, 4)) < 0.5
    chosen[~chosen.any(axis=1), 0] = True
    X = pd.DataFrame({"travel": [joint.join(np.array(options)[ticked]) for ticked in chosen]})
    assert scored(X, 3 * chosen[:, 1] + 0.3 * NOISE)[1] > 0.94
    study = cluster_study(X.assign(when=WHEN), 2)
    assert study.data.features == ["travel"] and "when" in study.data.schema.left_out


@pytest.mark.slow
def test_the_number_of_groups_is_found_from_several_answers():
    rng, group = np.random.default_rng(0), np.arange(240) % 2
    usual = np.array([["bus", "tram", "foot"], ["car", "bike", "taxi"]])[group]
    ways = [";".join(rng.choice(options, rng.integers(2, 4), replace=False)) for options in usual]
    frame = pd.DataFrame({"ways": ways, "km": rng.normal(size=240) + 5 * group})
    members = cluster_study(frame).model.predict(frame)
    assert pd.crosstab(members, group).min(axis=1).sum() == 0 < len(set(members)) - 1
