"""What a reader works out from the printed rules is what `predict` gives."""

import re

import numpy as np
import pandas as pd
import pytest

from protolearn import report
from protolearn.studies import fit_study
from tests.report.making import written

pytestmark = pytest.mark.slow


def printed(page, caption):
    figure = page.locator("figure", has_text=caption).first
    return figure.evaluate(
        "one => [...one.querySelectorAll('.scroll tr')].map(row => [...row.cells].map(cell => "
        "cell.textContent))"
    )


def looked_up(lines, cell):
    """As a reader does it, from lines of a value and its number."""
    listed = {value.lower(): float(number) for value, number in lines}
    gap = listed.pop("(empty)")
    if isinstance(cell, str | bool) or "any" in listed or np.isnan(cell):
        return gap if cell != cell else listed.get(str(cell).lower(), listed.get("any", gap))
    return np.interp(cell, list(map(float, listed)), list(listed.values()))


def strips(page, caption):
    """By column, each value with the number below it."""
    lines, found = printed(page, caption), {}
    for (name, *values), (_, *numbers) in zip(lines[::2], lines[1::2]):
        found.setdefault(name, []).extend(zip(values, numbers))
    return found


def rules(page):
    return page.locator("details", has_text="Work an answer out by hand").text_content()


def test_the_printed_points_give_the_answers(run, opened, patients):
    X, _, cost = patients(400)
    model = written(X.assign(target=cost), form="additive").model
    page = opened()
    of = strips(page, "The points.")
    totals = np.array(strips(page, "From the total")["total points"], float)
    assert not any(value.startswith("-") for value, _ in of["age"] + of["crp"])
    points = [sum(looked_up(of[name], row[name]) for name in of) for row in X.to_dict("records")]
    np.testing.assert_allclose(np.interp(points, *totals.T), model.predict(X), rtol=0.02)
    assert sum(map(len, of.values())) + len(totals) < 70


def test_the_printed_positions_give_the_nearest_case(run, opened, patients):
    X, _, cost = patients(400)
    model = written(X.assign(target=cost), form="nearest").model
    page = opened()
    of, cases = strips(page, "The position of each"), {}
    for name, *cells in printed(page, "The prototypes' positions"):
        cases.setdefault(name, []).extend(cells)
    assert list(of) == cases.pop("column")
    places = np.array(
        [[looked_up(of[n], row[n.split(" (")[0]]) for n in of] for row in X.to_dict("records")]
    )
    answers = dict(printed(page, "Their answers")[1:])
    distances = ((places[:, None] - np.array(list(cases.values()), float)) ** 2).sum(axis=2)
    by_hand = np.array([answers[name] for name in cases], float)[distances.argmin(axis=1)]
    assert np.isclose(by_hand, model.predict(X), rtol=1e-5).mean() > 0.99


def test_the_printed_total_decides_as_the_threshold_does(run, opened, patients):
    X, y, _ = patients(400)
    model = written(X.assign(target=y), form="additive", costs=(9, 1)).model
    page = opened()
    of, least = strips(page, "The points."), re.search(r"a total of ([\d.]+) points", rules(page))
    points = [sum(looked_up(of[name], row[name]) for name in of) for row in X.to_dict("records")]
    is_ill = model.predict(X) == "ill"
    assert np.mean(is_ill != (model.predict_proba(X)[:, 0] > 0.5)) > 0.1
    assert np.mean((np.array(points) >= float(least[1])) == is_ill) > 0.99


@pytest.mark.parametrize(("costs", "totals"), [((1e6, 1), "every"), ((1, 1e6), "no")])
def test_a_threshold_beyond_the_table_is_told(run, opened, patients, costs, totals):
    X, y, _ = patients(400)
    model = written(X[["age"]].assign(target=y), form="additive", costs=costs).model
    assert set(model.predict(X) == "ill") == {totals == "every"}
    assert f"which {totals} total in the table reaches" in rules(opened())


def test_the_nearest_cases_answer_under_the_threshold(run, opened, patients):
    X, y, _ = patients(400)
    model = written(X.assign(target=y), form="nearest", costs=(30, 1)).model
    answers = [answer.split()[0] for _, answer in printed(opened(), "Their answers")[1:]]
    assert (model.predict(X) != model.classes_[model.predict_proba(X).argmax(axis=1)]).any()
    nearest = model.estimator.nearest_prototype(model.encode(X))
    assert (np.array(answers)[nearest] == model.predict(X)).all()


def test_three_totals_lead_to_probabilities(run, opened, patients):
    X, _, cost = patients(400)
    X, classes = X[["age", "crp"]], ["a", "b", "c"]
    target = np.array(classes)[np.digitize(cost, np.quantile(cost, [0.3, 0.7]))]
    model = written(X.assign(target=target), form="additive").model
    page = opened()
    lines, of = printed(page, "The points."), {label: {} for label in classes}
    for (name, *values), *by_class in zip(*(lines[k::4] for k in range(4))):
        for label, *numbers in by_class:
            of[label].setdefault(name, []).extend(zip(values, numbers))
    totals = np.array(
        [
            [
                float(own["start"][0][1]) + sum(looked_up(own[n], row[n]) for n in X)
                for own in of.values()
            ]
            for row in X.to_dict("records")
        ]
    )
    odds = 2 ** (totals / float(re.search(r"each total over ([\d.]+),", rules(page))[1]))
    np.testing.assert_allclose(odds / odds.sum(axis=1)[:, None], model.predict_proba(X), atol=0.02)


def test_a_limit_and_the_parts_of_a_date_follow_their_rules(run, opened):
    rng = np.random.default_rng(0)
    when = pd.Series(pd.Timestamp("2015") + pd.to_timedelta(rng.integers(70000, size=900), "h"))
    days, hours = (when - pd.Timestamp("1970")) / pd.Timedelta("1D"), when.dt.hour
    dose = rng.uniform(1, 2, 900).round(2)
    y = (
        np.sin(days * 2 * np.pi / 365.25)
        + np.cos(hours / 4)
        + 20 * dose
        + 0.05 * rng.normal(size=900)
    )
    X = pd.DataFrame({"when": when, "dose": dose})
    model = written(X.assign(target=y), form="additive", time=False).model
    page = opened()
    said, of = rules(page), strips(page, "The points.")
    year = float(re.search(r"whole years of ([\d.]+) days", said)[1])
    rounding = float(re.search(r"by at most ([\d.]+)\. ", said)[1])
    assert rounding < 0.3  # which is what a limit moves
    limit = 1.5 * (1 - int(re.search(r"<2 counts as (\d+)% less", said)[1]) / 100)
    parts = {
        "dose": np.full(900, limit),
        "when (hour)": hours,
        "when (day of the year)": days % year,
        "when (weekday)": when.dt.day_name(),
        "when (date)": days,
    }
    of["when (date)"] = [
        (v if v == "(empty)" else str(pd.Timestamp(v).value / 864e11), n)
        for v, n in of.get("when (date)", [("2015", 0), ("(empty)", 0)])
    ]
    points = sum(np.array([looked_up(of[name], cell) for cell in parts[name]]) for name in of)
    by_hand = np.interp(points, *np.array(strips(page, "From the total")["total points"], float).T)
    np.testing.assert_allclose(by_hand, model.predict(X.assign(dose="<1.5")), atol=rounding)


@pytest.mark.parametrize("form", ["local", "nearest", "additive"])
def test_where_there_is_no_rule_the_page_says_so(patients, form):
    X, y, _ = patients(300)
    X["note"] = [
        f"{'sharp' if label == 'ill' else 'dull'} pain, day {k}" for k, label in enumerate(y)
    ]
    study = fit_study(X.assign(target=y), form=form, folds=2, repeats=1)
    assert "No rule can be printed" in report.html_of(study)
