"""Every export gives the columns of `predict`, for every kind of column, form and target."""

import re
from dataclasses import replace
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import onnx
import pandas as pd
import pytest
import sqlglot
from playwright.sync_api import Error as BrowserError

from protolearn import AutoLVQ, AutoLVQRegressor, InputError, KMeans, export, load, report, save
from protolearn.studies import fit_study
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions

from .cases import (
    CASES,
    ODD,
    assert_as_predict,
    assert_same_answers,
    fitted,
    labelled,
    model_of,
    new_rows,
    predicted,
)

pytestmark = pytest.mark.slow

JUDGES = ["sqlite", "duckdb", "duckdb's own", "postgres", "mysql", "onnx", "workbook", "script"]


@cache
def answers_of(case):
    return predicted(fitted(case), new_rows())


@pytest.mark.parametrize("judge", JUDGES)
@pytest.mark.parametrize("case", CASES)
def test_an_export_answers_as_predict_does(judges, case, judge):
    if judge == "workbook" and case.endswith((" local", "localgmlvq", "grlvq")):
        pytest.skip("A workbook is for the simple forms")
    assert_same_answers(answers_of(case), judges[judge](fitted(case), new_rows()))


@cache
def recalibrated(name):
    """A model of skewed amounts with gaps, and new rows for it."""
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(300, 1)) + rng.normal(size=(300, 3))
    frame = pd.DataFrame(np.exp(logs).round(4), columns=["a", "b", "c"])
    frame, y = frame.mask(rng.random(frame.shape) < 0.2), logs[:, 0] - logs[:, 1] > 0.5
    plan = Plan.read(frame.assign(y=np.where(y, "yes", "no")), FitOptions(target="y", model=name))
    model = model_of(plan)
    model = model.recalibrate(frame[:99], np.where(y[:99] | y[1:100], "yes", "no"))
    new = pd.concat([frame[:30], 100 * frame[:5], -frame[:2]], ignore_index=True)
    new = new.dropna(how="all").reset_index(drop=True)
    return model, new


@pytest.mark.parametrize("judge", JUDGES)
@pytest.mark.parametrize("name", ["gmlvq", "anglegmlvq"])
def test_a_classical_model_of_skewed_amounts_with_gaps_after_recalibration(judges, name, judge):
    model, new = recalibrated(name)
    assert_as_predict(model, new, judges[judge](model, new))


@pytest.fixture(scope="module")
def with_day_first():
    frame = labelled("number")[["x", "seen", "target"]].fillna(-77)
    frame["seen"] = pd.to_datetime(frame.seen).dt.strftime("%d/%m/%Y")
    plan = Plan.read(frame, FitOptions(target="target", time=False, form="additive"))
    model = replace(model_of(plan), missing=("-77",))
    return model, frame


@pytest.mark.parametrize("judge", ["sqlite", "onnx", "script"])
def test_dates_in_another_order_and_codes_for_a_gap(judges, with_day_first, judge):
    model, frame = with_day_first
    assert_as_predict(model, frame[:60], judges[judge](model, frame[:60]))


@pytest.fixture(scope="module")
def with_limits():
    rng = np.random.default_rng(0)
    children, level = rng.poisson(2, 300), rng.lognormal(size=300).round(2)
    frame = pd.DataFrame(
        {
            "children": np.where(children >= 3, "3+", children.astype(str)),
            "level": np.select([level < 0.5, level >= 4], ["<0.5", "≥4"], level.astype(str)),
            "target": children + np.log(level),
        }
    )
    frame.loc[299, "level"] = ">77"
    plan = Plan.read(frame, FitOptions(target="target", form="additive"))
    model = model_of(plan)
    return model, frame


@pytest.mark.parametrize("judge", JUDGES)
def test_the_limits_that_training_had_are_read(judges, with_limits, judge):
    model, frame = with_limits
    assert dict(model.schema.features[1].written_limits) == {"<0.5": 0.495, "≥4": 4}
    assert_as_predict(model, frame[:60], judges[judge](model, frame[:60]))


@pytest.mark.parametrize("judge", JUDGES)
def test_a_row_with_an_unreadable_cell_has_no_answer_at_all(judges, judge):
    model, frame = fitted("classes, additive"), new_rows()[:6]
    frame.loc[4, "seen"], frame.loc[5, "size"] = "2021-02-31", "<1.5"
    found = judges[judge](model, frame)
    assert_as_predict(model, frame[:4], found[:4])
    if judge == "workbook":
        assert found.note.tolist()[4:] == [
            f'no answer: cannot read "{n}"' for n in ("seen", "size")
        ]
        assert found.note[:4].isna().all()
        found = found.drop(columns=[*frame, "note"], errors="ignore").iloc[:, :6]
    elif judge == "onnx":
        found = found.replace({"prototype": -1, "prediction": "", "set": ""}, np.nan)
    assert found.shape[1] == 6 and found[4:].isna().all(axis=None)


HEADERS = [" body  mass ", "blood\npressure", "home\u00a0town"]


@pytest.mark.parametrize(
    ("source", "judge"),
    [("t.csv", "sqlite"), ("t.csv", "script"), ("t.xlsx", "onnx"), ("frame", "duckdb")],
)
def test_columns_are_found_under_their_headers_as_typed(judges, tmp_path, source, judge):
    frame = labelled("number")[["x", ODD, "town", "target"]].set_axis([*HEADERS, "target"], axis=1)
    if source == "frame":
        model = AutoLVQRegressor(form="additive").fit(frame[HEADERS], frame.target)
    else:
        frame.replace("=1+1", "two", inplace=True)
        (frame.to_csv if source == "t.csv" else frame.to_excel)(tmp_path / source, index=False)
        plan = Plan.read(tmp_path / source, FitOptions(target="target", form="additive"))
        save(model_of(plan), tmp_path / "m.npz")
        model = load(tmp_path / "m.npz")
    frame = frame[HEADERS][:30]
    np.testing.assert_allclose(judges[judge](model, frame).prediction, model.predict(frame), 1e-7)
    if judge == "script":
        tidy = frame.rename(columns=lambda header: " ".join(header.split()))
        np.testing.assert_allclose(
            judges[judge](model, tidy).prediction, model.predict(frame), 1e-7
        )


@pytest.mark.parametrize("has_record", [True, False])
def test_a_saved_model_reads_dates_as_its_file_spelled_them(judges, tmp_path, has_record):
    frame = labelled("number")[["x", "seen", "target"]]
    spelling = "%a %B %-d %Y, %I:%M %p" if has_record else "%d-%b-%y %H:%M"
    frame["seen"] = pd.to_datetime(frame.seen).dt.strftime(spelling)
    plan = Plan.read(frame, FitOptions(target="target", time=False, form="additive"))
    model = model_of(plan)
    if not has_record:  # as in a file of an earlier format
        del vars(model.schema.features[1])["layouts"], vars(model.schema)["headers"]
    save(model, tmp_path / "m.npz")
    model = load(tmp_path / "m.npz")
    assert_as_predict(model, frame[:60], judges["sqlite"](model, frame[:60]))


def test_the_web_page_of_the_manual_shows_an_answer(run, browser, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "exports.md").read_text("utf-8")
    (page,) = re.findall(r"```html\n(.*?)```", manual, re.S)
    (tmp_path / "index.html").write_text(page)
    run("fit", "--example=wine", "--form=additive", "--repeats=1", "--folds=2", "--out=wine")
    run("export", "wine", "--out=wine.js")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            tab = browser.new_page()
            tab.goto(f"http://127.0.0.1:{server.server_port}/")
            assert re.fullmatch(r"\S+ \([01]\.\d\d\)", tab.inner_text("body"))
            with pytest.raises(BrowserError, match=r"lacks a column.*null"):
                tab.evaluate("async () => (await import('./wine.js')).predict({ alcohol: 13 })")
        finally:
            server.shutdown()


def test_texts_and_curves_run_in_the_script_and_are_refused_elsewhere(judges, spectra, tmp_path):
    X, fat = spectra(150, 24)
    words = [
        f"a {'greasy' if high else 'lean'} piece, number {k}" for k, high in enumerate(fat > 0.5)
    ]
    frame = X.assign(note=words, target=fat + 2 * (fat > 0.5))
    plan = Plan.read(frame, FitOptions(target="target"))
    model = model_of(plan)
    frame.loc[0, ["nm 3", "nm 4"]] = np.nan
    frame.loc[1, "note"] = "N/A"
    assert_as_predict(model, frame[:20], judges["script"](model, frame[:20]))
    for suffix in ("sql", "onnx", "xlsx"):
        with pytest.raises(InputError, match=r"cannot express .*--ignore"):
            export(model, tmp_path / f"m.{suffix}")


@pytest.mark.parametrize("kind", ["classes", "grades", "amount", "count", "event"])
def test_a_points_table_serves_as_a_model(judges, tmp_path, kind):
    options = {
        k: v for k, v in CASES.get(f"{kind}, additive", {}).items() if k in ("exposure", "duration")
    }
    study = fit_study(
        labelled(kind), "target", form="additive", time=False, folds=2, repeats=1, **options
    )
    report.write(study, tmp_path)
    card, frame = load(tmp_path / "points.csv"), labelled(kind)[:200]
    ours, theirs = (
        m.predict_proba(frame) if kind in ("classes", "grades") else m.predict(frame)
        for m in (study.model, card)
    )
    assert np.abs(ours - theirs).max() < 0.03 * np.ptp(ours)
    assert_as_predict(card, new_rows(), judges["sqlite"](card, new_rows()))


def test_the_command_names_the_table_and_writes_other_dialects(run, clinic):
    run("fit", "clinic.csv", "--repeats=1", "--form=additive", "--out=m")
    run("export", "m", "--out=q.sql", "--dialect=bigquery", "--table=ward.visits", "--keep=age")
    (query,) = sqlglot.parse(Path("q.sql").read_text("utf-8"), read="bigquery")
    assert query.named_selects[:2] == ["age", "prediction"]
    assert ("ward", "visits") in {(t.db, t.name) for t in query.find_all(sqlglot.exp.Table)}
    run("export", "m/points.csv", "--out=m.onnx")
    onnx.checker.check_model("m.onnx", full_check=True)
    assert all(node.name for node in onnx.load("m.onnx").graph.node)
    assert "one of .sql" in run("export", "m", "--out=q.txt", code=2).err
    assert "no dialect" in run("export", "m", "--out=q.sql", "--dialect=x", code=2).err


def test_an_estimator_from_python_is_exported_and_a_clusterer_is_not(judges, tmp_path):
    X = np.random.default_rng(0).normal(size=(80, 2))
    model = AutoLVQ().fit(X, X[:, 0] > 0)
    found = judges["sqlite"](model, pd.DataFrame(X).add_prefix("x"))
    np.testing.assert_allclose(found["probability_True"], model.predict_proba(X)[:, 1], atol=1e-9)
    with pytest.raises(InputError, match="cannot be exported"):
        export(KMeans(2).fit(X), tmp_path / "m.sql")
