"""Subjects, time and follow-up times are told by the rows, whatever the columns are called."""

import numpy as np
import pandas as pd
import pytest

from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::protolearn.TableWarning")]


def planned(frame, target="y", **options):
    return Plan.read(frame, FitOptions(target=target, **options))


def panel(rng, subjects=60, visits=6):
    unit, week = np.divmod(np.arange(subjects * visits), visits)
    frame = pd.DataFrame({"Pig": rng.permutation(subjects)[unit] + 4600, "week": week})
    growth = week + 2 * rng.normal(size=subjects)[unit] + rng.normal(size=len(unit))
    return frame.assign(feed=rng.normal(size=len(unit)), y=growth), unit


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_subject_is_found_by_its_occasions_and_alike_errors(is_shuffled):
    frame, _ = panel(np.random.default_rng(0))
    roles = planned(frame.sample(frac=1, random_state=0) if is_shuffled else frame).roles
    assert (roles.group, roles.time) == ("Pig", None)
    assert '"week"' in roles.decisions[2].evidence


def test_a_gas_a_postcode_and_row_names_are_no_subjects(tmp_path):
    rng = np.random.default_rng(0)
    place = rng.integers(50, size=600)
    frame = pd.DataFrame({"NO": rng.poisson(rng.gamma(2, 25, 600)), "zip": 7000 + 3 * place})
    frame = frame.assign(town=[f"t{p // 5}" for p in place], area=rng.normal(size=600))
    frame = frame.assign(y=frame.NO / 40 + rng.normal(size=50)[place] + rng.normal(size=600))
    frame.set_axis(np.sort(rng.choice(5000, 600, replace=False))).to_csv(tmp_path / "t.csv")
    plan = planned(tmp_path / "t.csv")
    assert plan.roles.group is None and plan.data.features == ["NO", "zip", "town", "area"]


def test_a_few_whole_numbers_that_thin_out_are_a_count():
    x = (rng := np.random.default_rng(0)).normal(size=900)
    frame = pd.DataFrame({"x": x, "y": rng.poisson(np.exp(0.6 + 0.3 * x)).clip(max=8)})
    assert planned(frame).roles.target.task == "count"


def test_inspect_prints_the_decisions_of_fit(run):
    panel(np.random.default_rng(0))[0].to_csv("t.csv", index=False)
    assert 'subject: "Pig"' in run("inspect", "t.csv", "--target=y").out
    ours = run("inspect", "t.csv", "--target=y", "--json").json["decisions"]
    assert ours == run("fit", "t.csv", "--target=y", "--json", "--repeats=1").json["decisions"]
