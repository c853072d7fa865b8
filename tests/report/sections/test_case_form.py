"""A case that is tried in the page gets what `predict` gives."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.report.making import written

pytestmark = pytest.mark.slow


def explained(page, rows):
    return page.evaluate("rows => JSON.parse(rows).map(explained)", rows.to_json(orient="records"))


def probabilities(found, model):
    return [[one["answers"][f"probability_{label}"] for label in model.classes_] for one in found]


def result(page):
    expect(page.locator("#case-result")).not_to_contain_text("Looking for")
    return page.locator("#case-result").inner_text()


def assert_answers_as_python_does(page, fitted, X):
    model = fitted.model
    has_classes = len(fitted.study.roles.target.classes) > 0
    rows = X[:40].assign(age=np.r_[5000, 15, X.age[2:40]])
    found = explained(page, rows)
    why = model.explain(rows, against="prototype")
    used = [X.columns.get_loc(name) for name in model.used_columns_]
    np.testing.assert_allclose([one["shares"] for one in found], why.shares[:, used], 1e-6, 1e-8)
    np.testing.assert_allclose([one["base"] for one in found], why.base, 1e-6, 1e-8)
    if has_classes:
        np.testing.assert_allclose(
            probabilities(found, model), model.predict_proba(rows), atol=1e-9
        )

    page.locator("#case-row").select_option(label=fitted.study.data.row_name(0))
    page.get_by_label("crp", exact=True).fill("9.5")
    expected = model.predict(X[:1].assign(crp=9.5))[0]
    shown = page.locator(".verdict").inner_text().removeprefix("target: ")
    if has_classes:
        assert shown == expected
    else:
        assert float(shown.replace(",", "")) == float(f"{expected:.3g}")


def assert_changes_as_predict_does(page, run, folder, X):
    X[:20].to_csv("new.csv", index=False)
    changes = run("predict", folder, "new.csv", "--explain").rows.would_change
    for row, change in enumerate(changes):
        page.locator("#case-row").select_option(label=f"row {row + 1}")
        ours = re.search(r"With (.*), the answer would be", result(page))[1].split(" and ")
        theirs = change.partition(" would give")[0].replace(" = ", " ").split(" and ")
        assert sorted(ours) == sorted(theirs)


def test_classes_under_costs_are_answered_as_python_does(run, opened, patients):
    X, y, _ = patients(700)
    fitted = written(X.assign(target=y), costs=(3, 1))
    assert_answers_as_python_does(opened(), fitted, X)


def test_a_number_is_answered_as_python_does(opened, patients, cost_report):
    X, _, _ = patients(700)
    assert_answers_as_python_does(opened(cost_report.folder), cost_report, X)


@pytest.mark.parametrize("has_classes", [True, False])
def test_a_local_model_answers_as_python_does(run, opened, patients, has_classes):
    X, _, _ = patients(700)
    wave = np.sin(X.age / 5) * np.sin(3 * np.log(X.crp))
    fitted = written(X.assign(target=np.digitize(wave, [-0.3, 0.3]) if has_classes else wave))
    assert fitted.model.form_ == "local"
    assert_answers_as_python_does(opened(), fitted, X)


@pytest.mark.parametrize("name", ["glvq", "grlvq", "gmlvq", "localgmlvq", "lvq1", "rslvq"])
def test_a_classical_classifier_answers_in_the_page_too(run, opened, patients, name):
    X, y, _ = patients(200)
    model = written(X.assign(target=y), model=name).model
    page = opened()
    found = explained(page, X[:30])
    np.testing.assert_allclose(probabilities(found, model), model.predict_proba(X[:30]), atol=1e-7)
    assert "the answer would be" in page.locator("#case-result").inner_text()
    if name == "gmlvq":
        assert_changes_as_predict_does(page, run, "out", X)


@pytest.mark.parametrize("form", ["additive", "local"])
def test_the_change_of_a_class_is_that_of_predict(run, opened, patients, form):
    X, y, _ = patients(200)
    written(X.assign(target=y), form=form)
    assert_changes_as_predict_does(opened(), run, "out", X)


def test_the_change_of_a_number_is_that_of_predict(run, opened, patients):
    X, _, cost = patients(200)
    written(X.assign(target=cost))
    assert_changes_as_predict_does(opened(), run, "out", X)


def test_a_held_column_is_not_changed_and_back_restores_the_answer(opened, class_report):
    page = opened(class_report.folder)
    page.get_by_label("crp", exact=True).fill("40")
    assert "With crp" in page.locator("#case-result").inner_text()
    page.get_by_label("Hold crp fixed").check()
    answer = page.locator("#case-result").inner_text()
    assert "With crp" not in answer
    page.goto("about:blank")
    page.go_back()
    expect(page.get_by_label("crp", exact=True)).to_have_value("40")
    expect(page.locator("#case-result")).to_have_text(answer, use_inner_text=True)


def test_after_back_the_answer_and_the_slider_are_those_of_the_fields(opened, class_report):
    page = opened(class_report.folder)
    crp = page.get_by_label("crp", exact=True)
    of_first_case = crp.input_value()
    page.locator("#case-row").select_option(label="row 3")
    crp.fill(of_first_case)
    page.get_by_text("Where to cut").click()
    page.locator(".threshold").fill("120")
    answer = result(page)
    page.goto("about:blank")
    page.go_back()
    expect(crp).to_have_value(of_first_case)
    expect(page.locator("#case-result")).to_have_text(answer, use_inner_text=True)
    expect(page.locator("output")).to_have_text("12.0%")


def test_the_page_fills_a_gap_in_a_spectrum_as_python_does(opened, spectra, spectrum_report):
    X, fat = spectra(120, 20)
    model = spectrum_report.model
    page = opened(spectrum_report.folder)
    cells = X.iloc[0].astype(str).mask(X.columns.isin(["nm 3", "nm 11"]), "NaN")
    page.locator("textarea").fill(" ".join(cells))
    shown = float(page.locator(".verdict").inner_text().removeprefix("target: "))
    expected = model.predict(X[:1].assign(**{"nm 3": np.nan, "nm 11": np.nan}))[0]
    assert shown == float(f"{expected:.3g}") and shown == pytest.approx(fat[0], abs=0.05)


def test_a_pasted_curve_is_read_or_refused(opened, spectra, spectrum_report):
    X, _ = spectra(120, 20)
    page = opened(spectrum_report.folder)
    cells = X.iloc[0].round(6).astype(str).tolist()

    def pasted(text):
        page.locator("textarea").fill(text)
        return page.locator("#case-result p").first.inner_text()

    answer = pasted(" ".join(cells))
    commas = [cell.replace(".", ",") for cell in cells]
    for text in (
        "\t".join(commas),
        ";".join(commas),
        " ".join(commas),
        "\n".join(commas),
        ",".join(cells),
    ):
        assert pasted(text) == answer
    assert pasted("\t".join(["", *cells[1:]])).startswith("target: ")
    assert "read 21 values, expected 20" in pasted(" ".join(["17", *cells]))
    assert "read 40 values" in pasted("\n".join(f"{k}\t{cell}" for k, cell in enumerate(cells)))
    assert page.locator("#case polyline").count() == 1


def test_dates_texts_and_notes_are_as_predict_has_them(run, opened, patients):
    X, _, cost = patients(400)
    when = pd.Series(pd.Timestamp("2020") + pd.to_timedelta(np.arange(400) * 37 % 999, "D"))
    words = pd.Series([f"Case {k}: {'T/O aborted' if k % 2 else 'no damage'}!" for k in range(400)])
    X = X.assign(when=when, remark=words)
    model = written(
        X.assign(target=cost + 900 * (when.dt.weekday > 4) + 500 * (X.index % 2)), time=False
    ).model
    page = opened(width=390, height=700)
    page.locator("#case-row").select_option(label="row 1")
    assert page.get_by_label("remark", exact=True).input_value() == words[0]
    page.get_by_label("remark", exact=True).fill("T/O")
    assert {"t/o", "t", "o"} & set(model.columns_.features[-1].vocabulary) == {"t/o"}
    page.get_by_label("when", exact=True).fill("2021-05-08")
    expected = model.predict(X[:1].assign(when=pd.Timestamp("2021-05-08"), remark="T/O"))[0]
    assert page.locator("#case-brief").inner_text() == f"target: {float(f'{expected:.3g}'):,.0f}"
    for name, text, said in (
        ("when", "2921-05-08", "far outside"),
        ("crp", "9000", "crp is far"),
        ("when", "May", "cannot be read"),
    ):
        page.get_by_label(name, exact=True).fill(text)
        assert said in page.locator("#case-result").inner_text()


def test_an_event_gives_its_curve_and_a_count_takes_an_exposure(run, opened, patients):
    (X, _, cost), rng = patients(300), np.random.default_rng(0)
    fitted = written(
        X.assign(days=rng.exponential(1e5 / cost), target=1),
        target="target",
        duration="days",
        at=[30],
    )
    page = opened()
    share = fitted.model.estimator.predict_survival(fitted.study.data.coded[:1], [30])[0, 0]
    page.locator("#case-row").select_option(label="row 1")
    assert f"survival at 30: {share:.1%}" in page.locator("#case-result").inner_text()
    written(X.assign(years=2.0, target=rng.poisson(cost / 300)), target="target", exposure="years")
    page = opened()
    once = float(page.locator(".verdict").inner_text().removeprefix("target: "))
    page.get_by_label("years", exact=True).fill("10")
    assert page.locator(".verdict").inner_text() == f"target: {10 * once:.3g}"


def test_every_column_has_a_field(run, opened):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        rng.normal(size=(600, 30)).round(2),
        columns=[f"{c}x" for c in "abcdefghijklmnopqrstuvwxyzäöüé"],
    )
    model = written(X.assign(target=X.sum(axis=1)), form="additive").model
    page = opened()
    page.get_by_text("21 more of the 30 columns").click()
    for name, value in X.iloc[7].items():
        page.get_by_label(name, exact=True).fill(str(value))
    assert result(page).startswith(f"target: {model.predict(X[7:8])[0]:.3g}\n")


def test_cells_are_read_or_refused_and_a_mended_one_is_valid_again(run, opened):
    rng = np.random.default_rng(0)
    mass, hour = rng.integers(500, 2000, 300), rng.integers(24, size=300)
    X = pd.DataFrame({"mass": mass, "start": [f"{h}:30" for h in hour], "years": 2.0})
    counts = rng.poisson(mass / 100 + hour)
    model = written(X.assign(target=counts), target="target", exposure="years", time=False).model
    page = opened()
    page.locator("#case-row").select_option(label="row 1")
    for name, wrong in (("years", "-1"), ("start", "25:99"), ("start", "12:75"), ("mass", "heavy")):
        field = page.get_by_label(name, exact=True)
        before = field.input_value()
        field.fill(wrong)
        assert f"{name} cannot be" in result(page) and field.get_attribute("aria-invalid") == "true"
        field.fill(before)
        assert (
            result(page).startswith("target: ") and field.get_attribute("aria-invalid") == "false"
        )
    for typed, cell in (("1,040", 1040), ("1040,5", 1040.5), ("<900", "<900")):
        page.get_by_label("mass", exact=True).fill(typed)
        expected = model.predict(X[:1].assign(mass=cell, years=1.0))[0]
        assert result(page).startswith(f"target: {expected:.3g}\n")
