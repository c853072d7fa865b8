"""Models of every kind of column, form and target, each fitted once; and rows to try them on."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl

from protolearn.studies import Source
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions
from protolearn.studies.predict.study import Asked, predictions

ODD = 'it\'s "odd"; --'

LEVELS = ["=1+1", "O'Neil; DROP", "東京", "north*", "007"]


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


def model_of(plan):
    return plan.unfitted.holding(plan.recipe.fitted(plan.rows).model)


@cache
def fitted(case):
    options = FitOptions(target="target", time=False, group=False, **CASES[case])
    plan = Plan.read(labelled(case.split(",")[0]), options)
    return model_of(plan)


def new_rows():
    frame = table(40, seed=1)[0].assign(span=1.5)
    frame.loc[1, ["x", "town"]] = 1e6, "unheard of"
    frame.loc[2, ["town", "seen"]] = "NORTH*", "2031-02-28 00:00:00"
    frame.loc[3, ["town", "seen", "at", "size", ODD]] = "7", None, None, None, np.nan
    return frame


def predicted(model, frame):
    return pl.concat(predictions(model, Source(frame), [], Asked(force=True)))


def assert_as_predict(model, frame, found):
    assert_same_answers(predicted(model, frame), found)


def assert_same_answers(expected, found):
    for name in set(expected.columns) - {"row", "note"}:
        ours, theirs = expected[name], found[name]
        if ours.dtype == pl.String:
            assert theirs.fillna("").tolist() == ours.to_list(), name
        else:
            close = 1e-6 * (np.nanstd(np.r_[ours.to_numpy(), 0]) or 1)
            np.testing.assert_allclose(
                theirs.astype(float), ours.to_numpy(), 0, close, err_msg=name
            )
