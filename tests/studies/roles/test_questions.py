"""Where the way to split matters, both scores are given; and where it does not, one."""

import numpy as np
import pandas as pd
import pytest

from protolearn import report
from protolearn.studies import Source, fit_study
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions
from protolearn.studies.roles.questions import Question

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::protolearn.TableWarning")]
SHUFFLED = Question()


def questions(source, **options):
    found = Plan.read(source, FitOptions(target="y", **options)).roles.questions
    return found.first, found.second


def first_line(study):
    return report.page_of(study).answer[0]


def grouped(groups=30, each=12, seed=0):
    rng = np.random.default_rng(seed)
    unit = rng.permutation(groups * each) % groups
    x = rng.normal(size=len(unit))
    y = x + 1.5 * rng.normal(size=groups)[unit] + 0.4 * rng.normal(size=len(unit))
    return pd.DataFrame({"g": [f"g{k}" for k in unit], "x": x, "y": y}), unit


def walks(rows=500):
    steps = np.random.default_rng(3).normal(size=(rows, 4))
    return pd.DataFrame(steps.cumsum(axis=0), columns=list("abcy"))


def test_places_get_both_scores_in_the_first_line():
    study = fit_study(grouped()[0], "y", repeats=1)
    found = study.summary()
    assert (found["group"], found["known_groups"], found["offsets"]) == (None, None, "g")
    assert (
        found["new_groups"]["column"] == "g" and found["new_groups"]["r2"] < 0.5 < 0.9 < found["r2"]
    )
    line = first_line(study)
    assert line.startswith('For more rows of these 30 values of "g"') and 'a new "g"' in line
    assert study.scores.r2.alone in line and study.second.scores.r2.alone in line


@pytest.mark.parametrize("birds, each", [(40, 4), (16, 50), (16, 51), (6, 120), (300, 30)])
def test_subjects_of_any_size_lead(birds, each):
    rng, bird = np.random.default_rng(0), np.arange(birds * each) % birds
    X = rng.normal(size=(birds, 4))[bird] + 0.4 * rng.normal(size=(len(bird), 4))
    frame = pd.DataFrame(X).add_prefix("m").assign(ring=[f"R{k}" for k in bird])
    frame["y"] = rng.permutation(["ill", "well"] * (birds // 2))[bird]
    assert questions(frame) == (Question("ring"), SHUFFLED)


@pytest.mark.parametrize("seed", range(10))
def test_groups_without_an_effect_and_measurements_raise_no_question(seed):
    frame, _ = grouped(seed=seed)
    rng = np.random.default_rng(seed + 100)
    girth, debt = rng.normal(40, 6, 360).round(), rng.poisson(20, 360) * (rng.random(360) < 0.3)
    y = frame.x + np.sin(girth / 5) + debt / 20 + rng.normal(size=360)
    assert questions(frame.assign(girth=girth, debt=debt, y=y)) == (SHUFFLED, None)


@pytest.mark.parametrize("name, are_words", [("month", False), ("mese", False), ("m", True)])
def test_a_part_of_the_calendar_is_no_subject(name, are_words):
    rng, (year, month) = np.random.default_rng(0), np.divmod(np.arange(240), 12)
    names = pd.date_range("2020", periods=12, freq="MS").month_name()
    frame = pd.DataFrame({"year": 2000 + year, name: names[month] if are_words else month + 1})
    frame["y"] = 10 * rng.normal(size=12)[month] + rng.normal(size=240)
    assert questions(frame)[0] == SHUFFLED


def test_the_street_is_asked_about_and_not_a_trait_of_it():
    frame, unit = grouped(40)
    rating = np.random.default_rng(1).integers(12, size=40)[unit]
    assert questions(frame.assign(rating=rating)) == (SHUFFLED, Question("g"))


def panel(countries):
    rng, (country, year) = np.random.default_rng(0), np.divmod(np.arange(countries * 25), 25)
    walk = rng.normal(size=(2, countries, 25)).cumsum(axis=2).reshape(2, -1)
    frame = pd.DataFrame({"land": [f"L{k}" for k in country], "year": 1990 + year, "x": walk[0]})
    return frame.assign(y=4 * rng.normal(size=countries)[country] + 0.3 * walk[1] + year / 8)


@pytest.mark.parametrize("by", ["land", "year", "x"])
def test_a_panel_asks_for_a_new_country_and_a_later_year(by):
    frame = panel(20).sort_values(by, kind="stable")
    assert questions(frame) == (Question("land"), Question(time="year"))
    assert questions(frame, time="year") == (Question(time="year"), Question("land"))
    assert questions(frame, time=False) == (Question("land"), SHUFFLED)


def test_a_panel_of_few_countries_is_no_single_series():
    assert "row order" not in [question.time for question in questions(panel(4)) if question]


def test_a_panels_first_line():
    study = fit_study(panel(20), "y", repeats=1)
    assert 'a later "year" of these 20 values of "land"' in first_line(study)
    assert list(study.second.kinds) == ["known_groups", "later_rows"]
    assert study.second.scores.r2.value > 0.6


DAYS = pd.Series(pd.date_range("2021", periods=500))


@pytest.mark.parametrize(
    "columns, time",
    [
        ({}, "row order"),
        ({"day": DAYS.mask(DAYS.index % 97 == 5)}, "day"),
        ({"reading": 1.6e9 + 600 * np.arange(500) + np.arange(500) % 7}, "reading"),
        ({"born": DAYS.sample(frac=1, random_state=0).to_numpy()}, "row order"),
    ],
)
def test_a_log_leads_with_later_rows_whatever_tells_its_order(columns, time):
    assert questions(walks().assign(**columns)) == (Question(time=time), SHUFFLED)


def test_a_log_with_a_gap_in_its_dates_is_fitted_and_streamed(tmp_path):
    walks().assign(day=DAYS.mask(DAYS.index == 300)).to_csv(tmp_path / "t.csv", index=False)
    study = fit_study(Source(tmp_path / "t.csv", stream=True), "y", folds=3)
    assert not study.held.has_skill and study.summary()["same_period"]["r2"] > 0.7


def test_a_drift_leads_beside_places_that_matter_more():
    frame, _ = grouped(20, 40)
    hours = pd.Timestamp("2021") + pd.to_timedelta(np.arange(800) * 7, "h")
    frame = frame.assign(at=hours, y=frame.y + 2 * np.sin(np.arange(800) / 70))
    assert questions(frame)[0] == Question(time="at")


def test_batches_without_a_column_are_a_second_question():
    rng, batch = np.random.default_rng(0), np.arange(600) // 30
    X = 2 * rng.normal(size=(20, 3))[batch] + rng.normal(size=(600, 3))
    frame = pd.DataFrame(X).add_prefix("m").assign(y=rng.normal(size=20)[batch] + 0.3 * X[::-1, 0])
    assert questions(frame) == (SHUFFLED, Question(time="row order"))
    assert questions(frame.sample(frac=1, random_state=0)) == (SHUFFLED, None)


@pytest.mark.parametrize("decimals", [1, 2, 5])
def test_a_file_that_is_sorted_by_a_measurement_is_no_log(decimals):
    dose = np.sort((rng := np.random.default_rng(0)).uniform(0, 10, 600)).round(decimals)
    frame = pd.DataFrame({"dose": dose, "y": dose**2 / 8 + rng.normal(size=600)})
    assert questions(frame) == (SHUFFLED, None)


def test_the_user_rules_a_question_out():
    assert questions(grouped()[0], group=False) == (SHUFFLED, None)
    assert questions(walks(), time=False) == (SHUFFLED, None)


def test_a_target_that_nothing_predicts_is_called_so_and_likelier_ones_are_named():
    x = (rng := np.random.default_rng(0)).normal(size=(300, 3))
    frame = pd.DataFrame(x).add_prefix("m").assign(ill=np.where(x[:, 0] > x[:, 1], "a", "b"))
    frame["shift"] = rng.choice(["early", "late"], 300)
    line = first_line(fit_study(frame, repeats=1))
    assert line.startswith('Nothing in this table is shown to predict "shift"')
    assert 'Likelier: "ill"' in line
    assert "guess," not in first_line(fit_study(frame, "shift", repeats=1))
    assert "Nothing" not in first_line(fit_study(frame, "ill", repeats=1))
