"""One saved model serves known subjects and new ones, and keeps nobody's name."""

import sqlite3
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, root_mean_squared_error

import protolearn as pl
from protolearn import report
from protolearn.report.sections.opening import asked_of
from protolearn.studies import fit_study
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::protolearn.TableWarning")]
FARM = "F{}".format


def farms(label=FARM, seed=0):
    """Training rows, more rows of the same 40 farms, and rows of new ones."""
    rng = np.random.default_rng(seed)
    unit = np.r_[np.arange(600) % 40, rng.integers(40, size=1000), rng.integers(40, 400, 1000)]
    x, traits = rng.normal(size=2600), rng.normal(size=(400, 3))[unit].round(2)
    frame = pd.DataFrame(traits).add_prefix("t").assign(farm=list(map(label, unit)), x=x)
    frame["y"] = x + frame.t0 + 1.5 * rng.normal(size=400)[unit] + 0.5 * rng.normal(size=2600)
    return frame[:600], frame[600:1600], frame[1600:]


def saved(frame, **options):
    plan = Plan.read(frame, FitOptions(target="y", **options))
    return plan.unfitted.holding(plan.recipe.fitted(plan.rows).model)


@cache
def of_farms(label, seed):
    """The model of the training rows, which several tests read."""
    return saved(farms(label, seed)[0])


def error(model, frame):
    return root_mean_squared_error(frame.y, model.predict(frame))


def covered(rows, low, high):
    return np.mean((low <= rows.y) & (rows.y <= high))


def contents(model, path):
    pl.save(model, path)
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"").decode("latin-1")


@pytest.mark.parametrize("label", [FARM, lambda k: 1000 + k * 37 % 401])
def test_one_model_is_as_good_as_each_of_the_two(label):
    training, known, new = farms(label)
    ours = of_farms(label, 0)
    assert error(ours, known) < 1.02 * error(saved(training, group=False), known)
    assert error(ours, new) < 1.05 * error(saved(training, group="farm"), new)
    np.testing.assert_allclose(ours.predict(new), ours.predict(new.drop(columns="farm")))


def test_intervals_hold_for_known_subjects_and_for_new_ones():
    """Forty farms show their spread only roughly, so it is the mean over several tables."""
    shares = []
    for seed in range(6):
        _, *others = farms(seed=seed)
        model = of_farms(FARM, seed)
        for rows in others:
            shares.append(covered(rows, *model.predict_interval(rows, 0.9).T))
    np.testing.assert_allclose([np.mean(shares[::2]), np.mean(shares[1::2])], 0.9, atol=0.04)


def test_subjects_that_a_fold_holds_out_get_the_intervals_of_new_ones():
    training = farms()[0].assign(year=2000 + np.arange(600) // 40)
    study = fit_study(training, "y", coverage=0.9, folds=3, repeats=1)
    assert study.roles.group == study.offsets.name == "farm"
    held = next(study.rows())
    assert covered(training, held["low"].to_numpy(), held["high"].to_numpy()) > 0.8


def test_subjects_without_a_value_of_the_target_are_new_ones():
    training, _, new = farms()
    waiting = new.assign(farm=[FARM(40 + k % 50) for k in range(len(new))])
    model = saved(pd.concat([training, waiting.assign(y=np.nan)], ignore_index=True))
    assert set(model.schema.subject.levels) == set(training.farm)
    assert covered(waiting, *model.predict_interval(waiting, 0.9).T) > 0.8


def test_the_first_line_counts_only_subjects_with_a_value_of_the_target():
    training, _, new = farms()
    table = pd.concat([training, new[:100].assign(y=np.nan)], ignore_index=True)
    study = fit_study(table, "y", folds=2, repeats=1)
    assert 'these 40 values of "farm"' in asked_of(study, study.roles.questions.first)


def test_a_class_of_whole_subjects_is_known_for_them_and_not_overstated_for_new_ones():
    def recorded(frame):
        labels = frame.farm.str[1:].astype(int) % 2
        noise = 0.3 * np.random.default_rng(1).normal(size=(len(frame), 3))
        return (frame[["t0", "t1", "t2"]] + noise).assign(
            farm=frame.farm, y=np.where(labels, "a", "b")
        )

    training, known, new = map(recorded, farms())
    model = saved(training)
    assert (model.predict(known) == known.y).all()
    assert log_loss(new.y, model.predict_proba(new)) < 0.72


def test_a_level_of_few_rows_has_no_name_and_lends_nothing_to_new_ones(tmp_path):
    training, _, new = farms()
    rare = training[:4].assign(farm="Tiny", y=training.y[:4] + 6)
    model = saved(pd.concat([training, rare]))
    kept = contents(model, tmp_path / "m.npz")
    assert "F17" in kept and "Tiny" not in kept
    assert np.mean(model.predict(new) - of_farms(FARM, 0).predict(new)) < 0.5


LETTERS = "abcdefghijklmnopqrst"


def person(k):
    return f"{['Anna', 'Kwame', 'Tom'][k % 3]} Zed{LETTERS[k % 20]}{LETTERS[k // 20]}"


@pytest.mark.parametrize(
    "name, label, options",
    [
        ("farm_id", "Zed{}".format, {}),
        ("seen_by", person, {}),
        ("kontakt", "zed{}@example.org".format, {}),
        ("wo", "{} Zed Street".format, {}),
        ("nhs", lambda k: f"Zed{7310045 + 37 * k}", {}),
        ("patient", lambda k: person(k).replace(" ", ""), {}),
        ("farm", "Zed{}".format, {"group": "farm"}),
        ("farm", "Zed{}".format, {"anonymous": True}),
    ],
)
def test_no_name_is_kept(tmp_path, name, label, options):
    frame = farms(label)[0].rename(columns={"farm": name})
    study = fit_study(frame, "y", folds=2, repeats=1, **options)
    assert study.roles.group == name and study.offsets is None
    assert "zed" not in contents(study.model, tmp_path / "m.npz").lower()


def test_titles_in_capitals_are_no_names():
    frame = farms(lambda k: f"Vinyl Siding{LETTERS[k % 20]}{LETTERS[k // 20]}")[0]
    assert saved(frame[["farm", "x", "y"]].rename(columns={"farm": "look"})).schema.subject


@pytest.mark.parametrize("options", [{}, {"group": "farm"}])
def test_other_people_and_other_names_of_the_subject_are_left_out(options):
    frame, vet = farms()[0], np.random.default_rng(1).integers(20, size=600)
    frame = frame.assign(vet=list(map(person, vet)), y=frame.y + 2 * np.sin(vet))
    names = saved(frame.assign(alias="x" + frame.farm), **options).schema.columns.names
    assert "vet" not in names and ("alias" in names) == ("farm" in names)


def test_places_with_two_words_keep_their_offsets_and_a_second_name_of_a_person_goes():
    frame = farms(person)[0]
    assert saved(frame).schema.subject.name == "farm"
    frame = frame.rename(columns={"farm": "who"}).assign(patient_id=np.arange(600) % 40)
    assert saved(frame).schema.columns.names == ["t0", "t1", "t2", "x"]


def test_the_file_the_points_and_an_export_agree_and_the_page_says_what_is_kept(run):
    training, known, new = farms()
    training.to_csv("t.csv", index=False)
    (rows := pd.concat([known[:20], new[:20]])).to_csv("new.csv", index=False)
    said = run("fit", "t.csv", "--out=out", "--repeats=1", "--form=additive", "--coverage=0.9").out
    assert 'keeps the names of 40 values of "farm"' in " ".join(said.split())
    answered = run("predict", "out", "new.csv", "--explain")
    assert 'In 20 rows, the "farm" is new' in answered.err and not answered.rows.note.any()
    ours = answered.rows[["prediction", "low", "high"]].astype(float)
    by_points = run("predict", "out/points.csv", "new.csv").rows.prediction.astype(float)
    np.testing.assert_allclose(by_points, ours.prediction, atol=0.02 * np.ptp(training.y))
    run("export", "out", "--out=m.sql", "--dialect=sqlite")
    rows.to_sql("new_rows", database := sqlite3.connect(":memory:"))
    with open("m.sql") as query:
        theirs = pd.read_sql(query.read(), database)
    database.close()
    np.testing.assert_allclose(theirs[list(ours)], ours, rtol=1e-5, atol=1e-5)
    assert "farm" in report.html_of(fit_study(training, "y", folds=2, repeats=1, compare=True))
