import numpy as np
import pytest

import protolearn as pl
from protolearn import plot
from protolearn.plot.style import colour


def test_a_curve_is_the_mean_chance_if_all_rows_had_that_value(ax, texts, wine, gmlvq):
    X, _ = wine
    plot.effect(gmlvq, X, "proline", ax=ax)
    for c, line in enumerate(ax.lines):
        value, chance = line.get_xydata()[2]
        expected = gmlvq.predict_proba(X.assign(proline=value))[:, c].mean()
        assert chance == pytest.approx(expected, abs=1e-6)
        assert line.get_color() == colour(c)
    assert (ax.get_title(), ax.get_ylabel()) == ("proline", "chance")
    assert texts(ax.get_legend().texts) == ["0", "1", "2"]
    assert ax.get_yticks().min() >= 0 > ax.get_ylim()[0]


@pytest.mark.parametrize("positive, name", [(0, "ill"), (1, "well")])
def test_of_two_classes_only_the_positive_one_is_drawn(ax, patients, positive, name):
    X, y, _ = patients(100)
    (line,) = plot.effect(pl.GLVQ(max_iter=5).fit(X, y), X, "crp", ax=ax, positive=positive).lines
    assert (np.diff(line.get_ydata()) > 0).all() == (name == "ill")
    assert line.get_color() == colour(positive)
    assert ax.get_ylabel() == f"chance of {name}"


def test_a_category_has_bars_off_the_mean_answer(ax, texts, patients, cost_model):
    X = patients()[0]
    plot.effect(cost_model, X, "site", ax=ax, target="cost")
    mean = cost_model.predict(X).mean()
    effects = {site: cost_model.predict(X.assign(site=site)).mean() - mean for site in set(X.site)}
    sites = sorted(effects, key=effects.get, reverse=True)
    widths = [bar.get_width() for bar in ax.patches]
    assert widths == pytest.approx([effects[site] for site in sites], abs=0.01)
    assert texts(ax.yaxis) == [f"{site} ({(X.site == site).mean():.0%})" for site in sites]
    assert ax.get_xlabel() == "cost,\nless its mean"


def test_a_waterfall_ends_at_the_answer(ax, texts, patients, cost_model):
    X = patients()[0]
    start, end = plot.answer(cost_model, X, 3, ax).lines[0].get_xdata()
    assert end == pytest.approx(cost_model.predict(X)[3])
    widths = [bar.get_width() for bar in ax.patches]
    assert [bar.get_x() for bar in ax.patches] == pytest.approx(np.cumsum([start, *widths[:-1]]))
    assert texts(ax.yaxis)[0] == f"prototype {cost_model.nearest_prototype(X)[3]}"


def test_a_margin_starts_at_zero_and_its_small_shares_are_summed(ax, texts, wine, gmlvq):
    X, _ = wine
    plot.answer(gmlvq, X, 0, ax)
    shares = sorted(gmlvq.explain(X[:1]).shares[0], key=abs, reverse=True)
    widths = [bar.get_width() for bar in ax.patches]
    assert widths == pytest.approx([*shares[:10], sum(shares[10:])])
    assert ax.patches[0].get_x() == pytest.approx(0, abs=1e-4)
    assert texts(ax.yaxis)[-2:] == ["all other columns", "this row"]
    assert ax.get_xlabel() == "margin of 0"
