"""The task is an event only on clear evidence, and its value is never a silent guess."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn import report
from protolearn.report.targets.registry import parts_of
from protolearn.studies import Source, fit_study
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::protolearn.TableWarning")]
RNG = np.random.default_rng(0)
X, ENDS, LOST = RNG.normal(size=600), RNG.exponential(8, 600), RNG.uniform(0, 30, 600)
TIMES, HAPPENED = ENDS.clip(max=10).round(1), ENDS < 10


def planned(columns, **options):
    frame = pd.DataFrame({"x": X, **columns})
    return Plan.read(frame, FitOptions(target=frame.columns[-1], **options))


@pytest.mark.parametrize("time", ["years", "os_months", "Time (days)", "days_to_death", "futime"])
def test_two_clear_names_make_an_event(time):
    plan = planned({time: TIMES, "died": HAPPENED * 1})
    assert plan.roles.target.event == "1" and plan.data.features == ["x"]


@pytest.mark.parametrize(
    "time, cells, event, values",
    [
        ("v17", TIMES, "status", HAPPENED * 1),
        ("time", TIMES, "reinf", HAPPENED * 1),
        ("years_employed", TIMES, "died", HAPPENED * 1),
        ("wave", np.ceil(TIMES), "quit", HAPPENED * 1),
        ("Laufzeit", np.minimum(ENDS, 8 + LOST / 3), "Ausfall", (ENDS < 8 + LOST / 3) * 1),
        ("time", np.arange(600) % 24, "failure", HAPPENED * 1),
        ("time", TIMES, "status", HAPPENED * (1 + np.arange(600) % 7)),
    ],
)
def test_in_doubt_the_time_is_named_and_the_task_stays(time, cells, event, values):
    roles = planned({time: cells, event: values}).roles
    assert roles.target.task != "event" and roles.suspect_times == [time]


def test_the_first_line_has_the_doubt_the_score_without_and_the_option():
    frame = pd.DataFrame({"x": X, "wave": np.ceil(TIMES), "quit": HAPPENED * 1})
    study = fit_study(frame, "quit", repeats=1)
    line = report.page_of(study).answer[0]
    assert '"wave" may be a leak' in line and '--duration "wave"' in line
    assert parts_of(study.held.target).briefly(study.leak.without) in line
    assert study.leak.without.auc.value < 0.6
    named = planned({"months": TIMES, "died": HAPPENED * 1}, task="classes")
    assert named.roles.suspect_times == ["months"]


@pytest.mark.parametrize(
    "columns",
    [
        {"pack_years": (ENDS[::-1] * (1 + HAPPENED)).round()},
        {"albumin": 4 - HAPPENED + 0.4 * X[::-1]},
        {"baseline_sbp": 120 + 10 * X[::-1], "last_sbp": 121 + 10 * X[::-1] + LOST},
    ],
)
def test_a_measurement_is_no_follow_up_time(columns):
    assert planned({**columns, "died": HAPPENED * 1}).roles.follow_up is None


def test_the_same_time_again_is_left_out_and_that_of_another_event_is_named():
    other = np.minimum(TIMES + LOST / 8, 10)
    plan = planned({"months": TIMES, "v": TIMES * 30, "other_time": other, "relapse": HAPPENED * 1})
    assert plan.data.features == ["x", "other_time"] and plan.roles.suspect_times == ["other_time"]


def with_status(*values, **options):
    status = np.array(values)[np.where(HAPPENED, 0, 1 + np.arange(600) % (len(values) - 1))]
    return planned({"months": TIMES, "status": status}, **options).roles.target


def test_who_was_lost_or_withdrew_is_censored():
    target = with_status("Dead", "Alive", "Lost to follow-up", "WITHDREW consent")
    assert (target.event, target.competing, len(target.censored)) == ("Dead", (), 3)
    assert with_status("uncensored", "censored").event == "uncensored"
    assert with_status("graft lost", "alive").event == "graft lost"
    assert with_status("Withdrew", "Active").event == "Withdrew"
    assert with_status("Dead", "Alive", "Withdrew", positive="Withdrew").competing == ("Dead",)


def test_censored_may_be_repeated(run):
    status = np.where(HAPPENED, "tot", np.where(X > 0, "lebt", "verzogen"))
    pd.DataFrame({"x": X, "months": TIMES, "status": status}).to_csv("t.csv", index=False)
    assert "--censored" in run("fit", "t.csv", code=2).err
    words = "fit", "t.csv", "--censored=lebt", "--censored=verzogen", "--json", "--folds=2"
    found = run(*words, "--repeats=1").json
    assert (found["event"], found["censored"]) == ("tot", ["lebt", "verzogen"])


def test_a_word_for_the_well_is_not_taken_for_the_event():
    with pytest.raises(pl.InputError, match="--censored"):
        with_status("Completed", "Died", "Lost to follow-up")


@pytest.mark.parametrize("event", [0, 1])
def test_under_cens_the_end_of_the_study_decides(event):
    plan = planned({"time": TIMES, "cens": np.where(HAPPENED, event, 1 - event)})
    assert plan.roles.target.event == str(event)
    last = TIMES.max() == TIMES
    evidence = {decision.role: decision.evidence for decision in plan.roles.decisions}
    assert f"{(last & ~HAPPENED).sum()} of the {last.sum()} rows" in evidence["event"]


def test_under_cens_a_message_asks_where_drop_outs_are_early_and_events_late():
    ends = 10 * np.random.default_rng(1).weibull(4, 600)
    columns = {"time": np.minimum(ends, 2 * ENDS), "cens": (ends < 2 * ENDS) * 1}
    with pytest.raises(pl.InputError, match="--positive"):
        planned(columns)
    assert planned(columns, positive="1").roles.target.event == "1"
    with pytest.raises(pl.InputError, match='"censored"'):
        pl.AutoLVQSurvival().fit(X[:, None], pd.DataFrame(columns)[["cens", "time"]])


def test_a_status_that_the_rows_contradict_is_asked_about():
    with pytest.raises(pl.InputError, match="--positive"):
        planned({"t": TIMES, "status": 1 - HAPPENED}, duration="t")


@pytest.mark.parametrize("name", ["iris", "breast_cancer", "digits"])
def test_plain_measurements_and_pixels_are_neither_times_nor_subjects(name):
    roles = Plan.read(Source(example=name), FitOptions()).roles
    assert roles.suspect_times == [] and roles.questions.second is None
