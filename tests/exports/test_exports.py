"""Every export gives the columns of `predict`, for every kind of column, form and target."""

import re
from dataclasses import replace
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import polars as pl
import pytest
import sqlglot
from playwright.sync_api import Error as BrowserError

from protolearn import AutoLVQ, AutoLVQRegressor, InputError, KMeans, export, load, report, save
from protolearn.columns.kinds.number import number_cell
from protolearn.exports.sql_dialects import TRANSLATED
from protolearn.program.operations import Output, Program
from protolearn.program.readers import NumberReader
from protolearn.studies import Source, fit_study
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions
from protolearn.studies.predict.study import Asked, predictions

pytestmark = pytest.mark.slow

ODD = 'it\'s "odd"; --'
LEVELS = ["=1+1", "O'Neil; DROP", "東京", "north*", "007"]
JUDGES = ["sqlite", "duckdb", "duckdb's own", "postgres", "mysql", "onnx", "workbook", "script"]


def table(rows=900, seed=0):
    rng = np.random.default_rng(seed)
    x, u, level = rng.normal(size=rows), rng.uniform(-2, 2, rows), rng.integers(5, size=rows)
    hours, is_coded = rng.integers(3 * 365 * 24, size=rows), rng.random(rows) < 0.1
    is_word, minutes = rng.random(rows) < 0.1, rng.integers(1440, size=rows)
    frame = pd.DataFrame(
        {
            "x": np.where(rng.random(rows) < 0.1, np.nan, x.round(3)),
            ODD: np.where(is_coded, -999, u.round(3)),
            "town": np.where(rng.random(rows) < 0.05, None, np.array(LEVELS, object)[level]),
            "seen": (pd.Timestamp("2020") + pd.to_timedelta(hours, "h")).astype(str),
            "at": [f"{m // 60}:{m % 60:02}" for m in minutes],
            "size": np.where(is_word, "rotary", rng.integers(20, 90, rows).astype(str)),
        }
    )
    effect = x + np.sin(2 * u) * ~is_coded + level / 2 + (hours // 24 % 7 > 4) + 2 * is_word
    effect += np.cos(minutes / 230) + np.cos(hours / 1400) + 2 * np.sin(3 * x) * np.sin(2 * u)
    return frame, effect + 0.3 * rng.normal(size=rows), rng


CASES = {
    "classes, additive": {"form": "additive", "costs": (3, 1), "coverage": 0.9},
    "classes, nearest": {"form": "nearest"},
    "grades, local": {"form": "local"},
    "grades, gmlvq": {"model": "gmlvq"},
    "grades, localgmlvq": {"model": "localgmlvq"},
    "classes, grlvq": {"model": "grlvq"},
    "grades, anglegmlvq": {"model": "anglegmlvq"},
    "classes, lvq1": {"model": "lvq1", "settings": {"class_weight": "balanced"}},
    "amount, additive": {"form": "additive", "coverage": 0.9},
    "number, local": {"form": "local"},
    "number, nearest": {"form": "nearest"},
    "count, additive": {"form": "additive", "exposure": "span", "coverage": 0.8},
    "event, additive": {"form": "additive", "duration": "span"},
    "causes, nearest": {"form": "nearest", "duration": "span", "positive": "1"},
}


def labelled(kind):
    frame, effect, rng = table()
    span = rng.exponential(np.exp(-effect / 3)).round(2) + 0.01
    target = {
        "classes": np.where(effect > 2, "=yes", "it's no"),
        "grades": np.array(["low", "mid", "top"])[np.digitize(effect, [0.5, 2.5])],
        "amount": np.exp(effect / 2),
        "number": effect,
        "count": rng.poisson(np.exp(effect / 3) * span),
        "event": rng.random(len(frame)) < 0.7,
        "causes": rng.integers(3, size=len(frame)),
    }[kind]
    return frame.assign(
        target=target, **{"span": span} if kind in ("count", "event", "causes") else {}
    )


@cache
def fitted(case):
    options = FitOptions(target="target", time=False, group=False, **CASES[case])
    plan = Plan.read(labelled(case.split(",")[0]), options)
    return plan.unfitted.holding(plan.recipe.fit(plan.rows))


def new_rows():
    frame = table(40, seed=1)[0].assign(span=1.5)
    frame.loc[1, ["x", "town"]] = 1e6, "unheard of"
    frame.loc[2, ["town", "seen"]] = "NORTH*", "2031-02-28 00:00:00"
    frame.loc[3, ["town", "seen", "at", "size", ODD]] = "7", None, None, None, np.nan
    return frame


def assert_as_predict(model, frame, found):
    expected = pl.concat(predictions(model, Source(frame), [], Asked(force=True)))
    for name in set(expected.columns) - {"row", "note"}:
        ours, theirs = expected[name], found[name]
        if ours.dtype == pl.String:
            assert theirs.fillna("").tolist() == ours.to_list(), name
        else:
            close = 1e-6 * (np.nanstd(np.r_[ours.to_numpy(), 0]) or 1)
            np.testing.assert_allclose(
                theirs.astype(float), ours.to_numpy(), 0, close, err_msg=name
            )


@pytest.mark.parametrize("judge", JUDGES)
@pytest.mark.parametrize("case", CASES)
def test_an_export_answers_as_predict_does(judges, case, judge):
    if judge == "workbook" and case.endswith((" local", "localgmlvq", "grlvq")):
        pytest.skip("A workbook is for the simple forms")
    assert_as_predict(fitted(case), new_rows(), judges[judge](fitted(case), new_rows()))


@pytest.mark.parametrize("judge", JUDGES)
@pytest.mark.parametrize("name", ["gmlvq", "anglegmlvq"])
def test_a_classical_model_of_skewed_amounts_with_gaps_after_recalibration(judges, name, judge):
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(300, 1)) + rng.normal(size=(300, 3))
    frame = pd.DataFrame(np.exp(logs).round(4), columns=["a", "b", "c"])
    frame, y = frame.mask(rng.random(frame.shape) < 0.2), logs[:, 0] - logs[:, 1] > 0.5
    plan = Plan.read(frame.assign(y=np.where(y, "yes", "no")), FitOptions(target="y", model=name))
    model = plan.unfitted.holding(plan.recipe.fit(plan.rows))
    model = model.recalibrate(frame[:99], np.where(y[:99] | y[1:100], "yes", "no"))
    new = pd.concat([frame[:30], 100 * frame[:5], -frame[:2]], ignore_index=True)
    new = new.dropna(how="all").reset_index(drop=True)
    assert_as_predict(model, new, judges[judge](model, new))


@pytest.mark.parametrize("judge", ["sqlite", "onnx", "script"])
def test_dates_in_another_order_and_codes_for_a_gap(judges, judge):
    frame = labelled("number")[["x", "seen", "target"]].fillna(-77)
    frame["seen"] = pd.to_datetime(frame.seen).dt.strftime("%d/%m/%Y")
    plan = Plan.read(frame, FitOptions(target="target", time=False, form="additive"))
    model = replace(plan.unfitted.holding(plan.recipe.fit(plan.rows)), missing=("-77",))
    assert_as_predict(model, frame[:60], judges[judge](model, frame[:60]))


@pytest.mark.parametrize("judge", JUDGES)
def test_the_limits_that_training_had_are_read(judges, judge):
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
    model = plan.unfitted.holding(plan.recipe.fit(plan.rows))
    assert dict(model.schema.features[1].written_limits) == {"<0.5": 0.495, "≥4": 4}
    assert_as_predict(model, frame[:60], judges[judge](model, frame[:60]))


def test_a_column_that_predict_does_not_read_is_a_gap(judges):
    """In a file of format 4, the widths of the intervals may rest on such a column."""
    model = fitted("amount, additive")
    model = replace(model, schema=replace(model.schema, spare=("x", "town")))
    rows = new_rows().drop(columns=["x", "town"])
    assert_as_predict(model, rows, judges["sqlite"](model, rows))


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


def test_a_negative_exposure_has_no_answer(judges):
    frame = new_rows()[:3].assign(span=[2, -2, np.nan])
    found = judges["sqlite"](fitted("count, additive"), frame)
    assert found.prediction.isna().tolist() == [False, True, True]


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
        save(plan.unfitted.holding(plan.recipe.fit(plan.rows)), tmp_path / "m.npz")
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
    model = plan.unfitted.holding(plan.recipe.fit(plan.rows))
    if not has_record:  # as in a file of an earlier format
        del vars(model.schema.features[1])["layouts"], vars(model.schema)["headers"]
    save(model, tmp_path / "m.npz")
    model = load(tmp_path / "m.npz")
    assert_as_predict(model, frame[:60], judges["sqlite"](model, frame[:60]))


def test_a_query_has_no_more_layers_than_mysql_can_nest(judges):
    x = number_cell(NumberReader("x"))[0]
    for _ in range(140):
        x = (0.5 * x + 0.5 * x + 1).named("next")
    found = judges["mysql"](Program([Output("y", x)]), pd.DataFrame({"x": [1.0, 2.5]}))
    assert found.y.tolist() == [141, 142.5]


@pytest.mark.parametrize("dialect", TRANSLATED)
def test_a_translated_query_keeps_its_columns_and_its_texts(tmp_path, dialect):
    export(fitted("classes, additive"), tmp_path / "m.sql", dialect)
    (query,) = sqlglot.parse((tmp_path / "m.sql").read_text("utf-8"), read=dialect)
    assert query.named_selects[:2] == ["prediction", "confidence"]
    assert {*LEVELS, "\\n"} <= {text.this for text in query.find_all(sqlglot.exp.Literal)}
    assert ODD in {column.name for column in query.find_all(sqlglot.exp.Column)}


@pytest.mark.parametrize("dialect", ["oracle", "tsql"])
def test_a_dialect_that_would_give_other_answers_is_refused(tmp_path, dialect):
    with pytest.raises(InputError, match=r"other answers than predict.*\.onnx"):
        export(fitted("classes, additive"), tmp_path / "m.sql", dialect)
    assert not list(tmp_path.iterdir())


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
    model = plan.unfitted.holding(plan.recipe.fit(plan.rows))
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


def test_onnx_reads_any_letter_case_and_a_time_zone(tmp_path):
    rng = np.random.default_rng(0)
    town, hours = rng.integers(3, size=300), rng.integers(20000, size=300)
    when = (pd.Timestamp("2020") + pd.to_timedelta(hours, "h")).strftime("%Y-%m-%dT%H:%M:%SZ")
    X = pd.DataFrame({"town": np.array(["New York", "St. Paul", "Ås"])[town], "when": when})
    model = AutoLVQ().fit(X, town + np.cos(hours * np.pi / 12) + rng.normal(size=300) > 1)
    export(model, tmp_path / "m.onnx")
    X["town"] = np.array(["NEW york", "sT. pAUL", "åS"])[town]
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    (found,) = session.run(["probability_True"], {name: X[[name]].to_numpy(object) for name in X})
    np.testing.assert_allclose(found[:, 0], model.predict_proba(X)[:, 1], atol=1e-7)


def test_words_beside_numbers_with_a_unit_are_refused_by_name(tmp_path):
    years = np.arange(300) % 20
    X = pd.DataFrame({"school": [f"{n} yrs" if n else "self-taught" for n in years]})
    with pytest.raises(InputError, match=r'"school".*--category'):
        export(AutoLVQ().fit(X, years > 9), tmp_path / "m.sql")
