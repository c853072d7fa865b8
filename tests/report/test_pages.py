"""The reports, in a real browser."""

import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from protolearn import report
from protolearn.plot.style import distinct_labels
from protolearn.studies import fit_study
from protolearn.studies.cluster.study import cluster_study
from protolearn.studies.map import map_study
from tests.report.pages import opened, written

pytestmark = pytest.mark.slow

MARKUP, DOLLARS, FORMULA = "</script><b>x</b>", r"$\frac$ a$", "=1+1"


@pytest.mark.parametrize(
    "words", [["fit"], ["cluster", "--k=3", "--label=species"], ["map", "--label=species"]]
)
def test_users_text_stays_text_and_pages_fit_a_phone(run, plants, browser, words):
    plants["species"], plants["id"] = (
        plants["species"].replace({"NA": MARKUP, "oak": FORMULA}),
        "@" + plants["id"],
    )
    plants.rename(columns={"height": MARKUP, "mass": DOLLARS}).to_csv("plants.csv", index=False)
    run(*words, "plants.csv", "--out", "out")
    page = opened(browser, viewport={"width": 360, "height": 700})
    assert (
        page.locator("b").count() == 0
        and page.evaluate("document.documentElement.scrollWidth") <= 360
    )
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    sources = page.evaluate("[...document.images].map(image => image.src)")
    drawn = {
        text
        for source in sources
        for text in ElementTree.fromstring(base64.b64decode(source.partition(",")[2])).itertext()
    }
    assert {MARKUP, DOLLARS} <= drawn and page.pdf().startswith(b"%PDF")
    rows = pd.read_csv("out/rows.csv", dtype=str)
    assert rows["id"][0] == "'@000" and set(rows["label"]) == {"007", MARKUP, "'" + FORMULA}


@pytest.mark.parametrize("touch", [False, True])
def test_a_unit_shows_its_prototype_and_rows(run, plants, browser, touch):
    run("map", "plants.csv", "--shape", "4x6", "--out", "out")
    page, rows = opened(browser, has_touch=touch), pd.read_csv("out/rows.csv", dtype=str)
    unit = page.locator(f'[data-unit="{rows["prediction"][40]}"]')
    assert len(unit.get_attribute("points").split()) == 6
    unit.tap() if touch else unit.hover()
    shown = page.locator("#unit").inner_text()
    assert "040" in shown and "loam" in shown and "height" in shown


def explained(page, rows):
    return page.evaluate("rows => JSON.parse(rows).map(explained)", rows.to_json(orient="records"))


def probabilities(found, model):
    return [[one["answers"][f"probability_{label}"] for label in model.classes_] for one in found]


@pytest.mark.parametrize("kind", ["classes", "number", "local classes", "local number"])
def test_the_page_answers_as_python_does(run, browser, patients, kind):
    X, y, cost = patients(700)
    wave = np.sin(X.age / 5) * np.sin(3 * np.log(X.crp))
    target = {
        "classes": y,
        "number": cost,
        "local classes": np.digitize(wave, [-0.3, 0.3]),
        "local number": wave,
    }[kind]
    study = written(X.assign(target=target), **{"costs": (3, 1)} if kind == "classes" else {})
    model, page = study.model, opened(browser)
    assert "local" not in kind or model.form_ == "local"
    rows = X[:40].assign(age=np.r_[5000, 15, X.age[2:40]])
    found, why = explained(page, rows), model.explain(rows, against="prototype")
    used = [X.columns.get_loc(name) for name in model.used_columns_]
    np.testing.assert_allclose([one["shares"] for one in found], why.shares[:, used], 1e-6, 1e-8)
    np.testing.assert_allclose([one["base"] for one in found], why.base, 1e-6, 1e-8)
    if "classes" in kind:
        np.testing.assert_allclose(
            probabilities(found, model), model.predict_proba(rows), atol=1e-9
        )

    page.locator("#case-row").select_option(label=study.data.row_name(0))
    page.get_by_label("crp", exact=True).fill("9.5")
    expected = model.predict(X[:1].assign(crp=9.5))[0]
    shown = page.locator(".verdict").inner_text().removeprefix("target: ")
    assert (
        shown == expected
        if "classes" in kind
        else float(shown.replace(",", "")) == float(f"{expected:.3g}")
    )


def test_the_page_fills_a_gap_in_a_spectrum_as_python_does(run, browser, spectra):
    X, fat = spectra(120, 20)
    model, page = written(X.assign(target=fat)).model, opened(browser)
    cells = X.iloc[0].astype(str).mask(X.columns.isin(["nm 3", "nm 11"]), "NaN")
    page.locator("textarea").fill(" ".join(cells))
    shown = float(page.locator(".verdict").inner_text().removeprefix("target: "))
    expected = model.predict(X[:1].assign(**{"nm 3": np.nan, "nm 11": np.nan}))[0]
    assert shown == float(f"{expected:.3g}") and shown == pytest.approx(fat[0], abs=0.05)


def test_the_slider_by_keyboard_and_saving(run, browser, clinic):
    held = written(clinic.rename(columns={"site": FORMULA}), by=[FORMULA]).held
    page = opened(browser, accept_downloads=True)
    page.get_by_text("Where to cut").click()
    page.locator(".threshold").focus()
    page.keyboard.press("PageDown")
    ill = held.answers.probabilities[held.y == 0, 0]
    assert (
        f"{(ill >= 0.4).sum()} of {len(ill)}"
        in page.locator("figure:has(.threshold) tr").first.inner_text()
    )
    with page.expect_download() as saved:
        page.locator("figure", has_text=f'By "{FORMULA}"').get_by_text("Save as CSV").click()
    table = pd.read_csv(saved.value.path())
    assert (
        table["'" + FORMULA].tolist() == ["east", "north", "south"] and table["rows"].sum() == 400
    )
    with page.expect_download() as saved:
        page.get_by_text("Save as SVG").first.click()
    assert ElementTree.parse(saved.value.path()).getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    "words", [["fit"], ["fit", "--model=glvq"], ["cluster", "--method=agglomerative"], ["map"]]
)
def test_an_anonymous_page_has_no_row(run, plants, words):
    plants["id"] = "person" + plants["id"]
    plants.loc[3, "height"] = 123456
    plants.to_csv("plants.csv", index=False)
    run(*words, "plants.csv", "--out=out")
    page = Path("out/report.html").read_text()
    assert "person0" in page and "123456" in page and "holds real rows" in page
    run(*words, "plants.csv", "--out=out", "--anonymous")
    page = Path("out/report.html").read_text()
    assert "person0" not in page and "123456" not in page and "holds real rows" not in page


def test_in_a_notebook_a_study_shows_as_its_report(browser, plants):
    page = browser.new_page()
    page.set_content(fit_study(plants, model="glvq", folds=2)._repr_html_())
    assert (
        page.frame_locator("iframe").locator("h1").inner_text() == "Predicting species in a table"
    )


def test_a_prototype_of_next_to_no_rows_gets_no_card():
    rng, sizes = np.random.default_rng(0), [200, 3, 100, 100]
    frame = pd.DataFrame(rng.normal(size=(403, 2)) + np.repeat([0, 14, 28, 42], sizes)[:, None])
    frame = frame.add_prefix("x").assign(label=np.repeat(list("aabb"), sizes))
    study = fit_study(frame, model="ClusterClassifier", settings={"prototypes_per_class": 2})
    page = report.html_of(study)
    assert "It stands for 200 rows" in page and page.count("It stands for") == 3


@pytest.mark.parametrize("name", ["glvq", "grlvq", "gmlvq", "localgmlvq", "lvq1", "rslvq"])
def test_a_classical_classifier_answers_in_the_page_too(run, browser, patients, name):
    X, y, _ = patients(200)
    model, page = written(X.assign(target=y), model=name, repeats=1).model, opened(browser)
    found = explained(page, X[:30])
    np.testing.assert_allclose(probabilities(found, model), model.predict_proba(X[:30]), atol=1e-7)
    assert "the answer would be" in page.locator("#case-result").inner_text()


@pytest.mark.parametrize("kind", ["classes", "number"])
def test_each_card_gives_its_answer_when_it_is_tried(run, browser, patients, kind):
    X, y, cost = patients(400)
    when = pd.Timestamp("2020") + pd.to_timedelta(
        np.random.default_rng(0).integers(9000, size=400), "h"
    )
    words = [
        f"{'severe' if label == 'ill' and k % 2 else 'mild'} pain since day {k}"
        for k, label in enumerate(y)
    ]
    written(X.assign(when=when, remark=words, target=y if kind == "classes" else cost), repeats=1)
    page = opened(browser)
    for card in page.locator(".card").all():
        page.locator("#case-row").select_option(label=card.locator("h3").inner_text())
        answer = page.locator(".verdict").inner_text().removeprefix("target: ")
        assert f"the model answers {answer}" in card.inner_text()


def test_a_held_column_is_not_changed_and_back_restores_the_answer(run, browser, patients):
    X, y, _ = patients(300)
    written(X.assign(target=y), repeats=1)
    page = opened(browser)
    page.get_by_label("crp", exact=True).fill("40")
    assert "With crp" in page.locator("#case-result").inner_text()
    page.get_by_label("Hold crp fixed").check()
    answer = page.locator("#case-result").inner_text()
    assert "With crp" not in answer
    page.goto("about:blank")
    page.go_back()
    expect(page.get_by_label("crp", exact=True)).to_have_value("40")
    expect(page.locator("#case-result")).to_have_text(answer, use_inner_text=True)


def test_a_clicked_unit_holds_and_the_arrow_keys_move_on(run, plants, browser):
    run("map", "plants.csv", "--shape", "4x6", "--out", "out")
    page = opened(browser)
    page.locator('[data-unit="8"]').click()
    page.locator('[data-unit="20"]').hover()
    assert page.locator("#unit").inner_text().startswith("Unit 8:")
    page.keyboard.press("ArrowDown")
    assert page.locator("#unit").inner_text().startswith("Unit 14:")


@pytest.mark.parametrize("words", ["fit --repeats=1", "cluster --k=14", "map"])
def test_no_text_is_under_eleven_pixels_on_a_phone(run, plants, browser, words):
    run(*words.split(), "plants.csv", "--out", "out")
    page = opened(browser, viewport={"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    for source, width in page.evaluate("[...document.images].map(own => [own.src, own.width])"):
        svg = base64.b64decode(source.partition(",")[2]).decode()
        drawn = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        assert min(map(float, re.findall(r"([\d.]+)px", svg)), default=99) * width / drawn >= 11
    sizes = (
        "[...document.querySelectorAll('main *')].map(own => "
        "parseFloat(getComputedStyle(own).fontSize))"
    )
    assert (
        min(page.evaluate(sizes)) >= 11
        and page.evaluate("document.documentElement.scrollWidth") <= 390
    )


def test_one_series_is_found_among_many(run, browser):
    values = np.random.default_rng(0).normal(size=(40, 30)).cumsum(axis=0)
    pd.DataFrame(values, columns=[*(f"shop {k}" for k in range(29)), MARKUP]).to_csv(
        "t.csv", index=False
    )
    run("forecast", "t.csv", "--out=out")
    page = opened(browser)
    page.get_by_label("Find a series").fill("<b>")
    first = pd.read_csv("out/forecast.csv").query("series == @MARKUP").prediction.iloc[0]
    assert page.locator("#series").inner_text() == MARKUP and page.locator("b").count() == 0
    assert float(page.locator("#split td").first.inner_text()) == pytest.approx(first, abs=0.01)


def test_the_threshold_is_that_of_the_class_that_is_named(run, clinic):
    cut = run("fit", "clinic.csv", "--costs=ill=4,well=1", "--repeats=1", "--out=m", "--json").json[
        "threshold"
    ]
    run("evaluate", "m", "clinic.csv", "--positive=well", "--out=out")
    assert (
        cut == 0.2
        and "well&#34; from a probability of 80.0%" in Path("out/report.html").read_text()
    )


def test_a_profile_counts_gaps_and_a_gtm_shows_possible_cases(run):
    rng, is_far = np.random.default_rng(0), np.arange(111) < 11
    soil = np.where(
        np.arange(111) == 0, "peat", np.where(is_far, None, rng.choice(["clay", "sand"], 111))
    )
    frame = pd.DataFrame(
        {"mass": rng.lognormal(size=111), "x": 30 * is_far + rng.normal(size=111), "soil": soil}
    )
    page = report.html_of(cluster_study(frame, 2, settings={"scale": False}))
    assert "soil is empty in 91%" in page and "peat in 100%" not in page
    found = map_study(frame, method="gtm", scale="standard").model.prototypes_
    assert (
        found[:, 0].min() > 0
        and np.allclose(found[:, 2:].sum(axis=1), 1)
        and found[:, 2:].min() >= 0
    )


def test_long_names_that_differ_only_inside_get_different_labels():
    names = [f"concentration in the serum at visit {k} of the second study" for k in (1, 2)]
    first, second = distinct_labels(names)
    assert "1" in first and "2" in second and len(first) < 30


def test_a_pasted_curve_is_read_or_refused(run, browser, spectra):
    X, fat = spectra(120, 20)
    written(X.assign(target=fat), repeats=1)
    page, cells = opened(browser), X.iloc[0].round(6).astype(str).tolist()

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


def test_dates_texts_and_notes_are_as_predict_has_them(run, browser, patients):
    X, _, cost = patients(400)
    when = pd.Series(pd.Timestamp("2020") + pd.to_timedelta(np.arange(400) * 37 % 999, "D"))
    words = pd.Series([f"Case {k}: {'T/O aborted' if k % 2 else 'no damage'}!" for k in range(400)])
    X = X.assign(when=when, remark=words)
    model = written(
        X.assign(target=cost + 900 * (when.dt.weekday > 4) + 500 * (X.index % 2)), time=False
    ).model
    page = opened(browser, viewport={"width": 390, "height": 700})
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


def test_an_event_gives_its_curve_and_a_count_takes_an_exposure(run, browser, patients):
    (X, _, cost), rng = patients(300), np.random.default_rng(0)
    study = written(
        X.assign(days=rng.exponential(1e5 / cost), target=1),
        target="target",
        duration="days",
        at=[30],
    )
    page = opened(browser)
    share = study.model.estimator.predict_survival(study.data.coded[:1], [30])[0, 0]
    page.locator("#case-row").select_option(label="row 1")
    assert f"survival at 30: {share:.1%}" in page.locator("#case-result").inner_text()
    written(X.assign(years=2.0, target=rng.poisson(cost / 300)), target="target", exposure="years")
    page = opened(browser)
    once = float(page.locator(".verdict").inner_text().removeprefix("target: "))
    page.get_by_label("years", exact=True).fill("10")
    assert page.locator(".verdict").inner_text() == f"target: {10 * once:.3g}"


MEASURE = """source => {
    const frame = document.body.appendChild(document.createElement("div"));
    frame.innerHTML = new TextDecoder().decode(Uint8Array.from(atob(source.split(",")[1]), (c) =>
    c.charCodeAt(0)));
    const outer = frame.querySelector("svg").getBoundingClientRect();
    const texts = [...frame.querySelectorAll("text")].filter((text) => text.textContent.trim());
    const boxes = texts.map((text) => [text.textContent, text.getBoundingClientRect(),
    /rotate\\(-?[1-8]\\d/.test(text.getAttribute("transform"))]);
    const cut = boxes.filter(([, b]) => b.left < outer.left - 1 || b.right > outer.right + 1 ||
    b.top < outer.top - 2 || b.bottom > outer.bottom + 2);
    const level = boxes.filter(([, , isSlanted]) => !isSlanted);
    const meets = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 5;
    const pairs = level.flatMap(([one, a], j) => level.slice(0, j).filter(([, b]) => meets(a,
    b)).map(([other]) => `${one} on ${other}`));
    frame.remove();
    return [...cut.map(([text]) => `${text} is cut`), ...pairs];
}"""


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize(
    "words",
    [
        "fit --repeats=1",
        "fit --repeats=1 --model=gmlvq",
        "cluster --k=14 --method=agglomerative",
        "map --label=outcome",
    ],
)
def test_no_drawn_text_overlaps_another_or_leaves_its_frame(run, browser, clinic, words, is_long):
    names = {n: f"systolic_blood_pressure_at_{n}_visit_mmHg" for n in ("age", "crp", "site")}
    clinic.assign(crp=clinic.crp * 1000).rename(columns=names if is_long else {}).to_csv(
        "t.csv", index=False
    )
    run(*words.split(), "t.csv", "--out=out")
    page = opened(browser)
    sources = page.evaluate("[...document.images].map(image => image.src)")
    assert len(sources) > 2 and not [
        fault for one in sources for fault in page.evaluate(MEASURE, one)
    ]


def test_a_forecast_lists_every_step_and_keeps_its_series_in_the_address(run, browser):
    pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc")).to_csv(
        "t.csv", index=False
    )
    run("forecast", "t.csv", "--horizon=9", "--out=out")
    page = opened(browser)
    page.locator("#series").select_option(label="c")
    page.reload()
    expect(page.locator("#series")).to_have_value("2")
    assert page.url.endswith("#series=c") and page.locator("#split tbody tr").count() == 9
