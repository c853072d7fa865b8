"""Lists of orders: which column is summed, and what is forecast of it."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl

ROWS = 280  # two a day, for twenty weeks
SMALL = np.arange(ROWS) % 3 + 1


def orders(**columns):
    return pd.DataFrame({"day": pd.date_range("2024-01-01", periods=140).repeat(2), **columns})


@pytest.mark.parametrize("other", ["rebate_amount", "urgency", "total_price"])
@pytest.mark.parametrize("meant", ["ShippedQty", "Number of units", "item_count"])
def test_several_columns_of_numbers_get_a_question(meant, other):
    with pytest.raises(pl.InputError, match=f'"{other}", "{meant}".*--target'):
        pl.Forecaster(every="week").fit(orders(**{other: SMALL, meant: SMALL[::-1] + 4}))


def test_a_word_among_the_quantities_does_not_leave_the_choice_to_another_column():
    frame = orders(rebate=SMALL, boxes=["unsure", *map(str, np.arange(ROWS - 1) % 17)])
    with pytest.raises(pl.InputError, match='"rebate", "boxes"'):
        pl.Forecaster(every="week").fit(frame)


@pytest.mark.parametrize("target, weekly", [("boxes", 70), ("count", 14)])
def test_the_target_settles_it(run, target, weekly):
    orders(rebate=SMALL, boxes=5).to_csv("t.csv", index=False)
    assert '--target "count"' in run("forecast", "t.csv", "--every=week", code=2).err
    run("forecast", "t.csv", "--every=week", f"--target={target}", "--out=out")
    np.testing.assert_allclose(pd.read_csv("out/forecast.csv").prediction, weekly, rtol=1e-6)


@pytest.mark.parametrize(
    "columns, keys, quantity",
    [
        ({"customer_id": SMALL, "Menge": 5}, (), "Menge"),
        ({"unit_price": SMALL / 2, "Quantity": 5}, (), "Quantity"),
        ({"price": SMALL / 2}, (), None),
        ({"sku": SMALL + 100, "count": 5, "shop": "north"}, ("sku",), "count"),
        ({"item_no": SMALL, "age": SMALL + 40}, ("item_no",), None),
    ],
)
def test_labels_raise_no_question(columns, keys, quantity):
    found = pl.Forecaster(every="week").fit(orders(**columns)).orders_
    assert (found.keys, found.quantity) == (keys, quantity)


def test_a_list_of_orders_is_summed_and_slow_sellers_get_their_mean(run):
    rng, rates = np.random.default_rng(0), np.r_[30, np.full(40, 0.5)]
    product = np.repeat(np.arange(41), rng.poisson(rates * 100.3))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(702, size=len(product)), "D")
    pd.DataFrame({"day": days, "product": [f"p{k}" for k in product], "qty": 2}).to_csv(
        "t.csv", index=False
    )
    assert "--every" in run("forecast", "t.csv", code=2).err
    found = run("forecast", "t.csv", "--every=week", "--horizon=4", "--out=out", "--json")
    rows = pd.read_csv("out/forecast.csv")
    slow = rows[rows["product"] != "p0"]
    assert "not finished" in found.err and found.json["measure"] == "scaled squared error"
    assert slow.prediction.mean() == pytest.approx(1, rel=0.08) and not (slow.high % 1).any()
    assert run("predict", "out", "t.csv").rows.prediction.astype(float).tolist() == pytest.approx(
        rows.prediction.tolist()
    )
