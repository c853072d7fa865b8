"""Cells as laboratories and surveys write them, and which column is the target."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn.columns.kinds.registry import feature_of
from protolearn.columns.load.target_column import choose_target

RNG = np.random.default_rng(0)
LEVEL = RNG.uniform(1, 40, 80).round(1)
LABELS = RNG.choice(["ill", "well"], 80)


def read(tmp_path, sep=",", options=None, **columns):
    pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False, sep=sep)
    return pl.read_table(tmp_path / "t.csv", **options or {})


def first_column(table):
    return table.split()[0].to_numpy()[:, 0]


@pytest.mark.parametrize("sep, mark", [(",", "."), (";", ",")])
@pytest.mark.parametrize("limit", [3.5, 30.5])
def test_limits_are_numbers_just_past_the_limit(tmp_path, sep, mark, limit):
    cells = [f"<{limit}" if v < limit else "> 38" if v > 38 else str(v) for v in LEVEL]
    found = first_column(
        read(tmp_path, sep, crp=[c.replace(".", mark) for c in cells], label=LABELS)
    )
    expected = np.where(limit > LEVEL, 0.99 * limit, np.where(LEVEL > 38, 1.01 * 38, LEVEL))
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(
    "spelled",
    [
        "{} mg/L".format,
        "{}mm".format,
        "{} °C".format,
        lambda v: f"{v} 10^9/L",
        lambda v: f"{v} µmol/l".replace(".", ","),
        lambda v: str(v).translate(str.maketrans("0123456789.", "０１２３４５６７８９．")),
        lambda v: f"≤{v}" if v < 5 else f"{v}+" if v > 35 else v,
    ],
)
def test_units_wide_digits_and_closed_limits_change_no_number(tmp_path, spelled):
    table = read(tmp_path, ";", x=list(map(spelled, LEVEL)), age=LEVEL.round(), label=LABELS)
    np.testing.assert_array_equal(first_column(table), LEVEL)


@pytest.mark.parametrize(
    "levels",
    [["1", "2", "3b"], ["0", "1", "IIa"], ["<18", "18-65", ">65"], ["≤10", "10+"], ["1st", "2nd"]],
)
def test_a_few_codes_are_a_category(tmp_path, levels):
    cells = np.r_[levels[-1:] * 2, RNG.choice(levels[:-1], 78)]
    assert read(tmp_path, stage=cells, label=LABELS).kinds["stage"].name == "category"


def test_the_user_settles_the_rest(tmp_path):
    columns = {"dose": ["n.d.", *LEVEL[1:]], "ward": RNG.integers(1, 5, 80), "label": LABELS}
    X, _ = read(tmp_path, options={"number": ["Dose"], "category": ["ward"]}, **columns).split()
    assert X.columns == ["dose", *(f"ward = {k}" for k in range(1, 5))]
    np.testing.assert_array_equal(X["dose"], [np.nan, *LEVEL[1:]])


@pytest.mark.parametrize(
    "values, cell, is_apart",
    [
        (LEVEL, -999, True),
        (LEVEL, 9999, True),
        (LEVEL * 5000, -99, True),
        (RNG.integers(1, 6, 80), 99, True),
        (RNG.integers(150, 200, 80), -1, True),
        (RNG.integers(18, 95, 80), 99, False),
        (RNG.integers(0, 2, 80), -1, False),
        (RNG.normal(0, 10, 80).round(), -1, False),
        (RNG.lognormal(5, 1.5, 80).round(), 999, False),
    ],
)
def test_a_code_stands_apart_only_far_from_the_values(tmp_path, values, cell, is_apart):
    table = read(tmp_path, x=np.r_[[cell] * 9, values[9:]], label=LABELS)
    feature = feature_of(table, table["x"])
    assert feature.apart == ((cell,) if is_apart else ())
    np.testing.assert_array_equal(feature.read(table, table["x"]).cells[:9], cell)


@pytest.mark.parametrize(
    "labels, classes",
    [
        (["1", "1.0", "0", "0.0"], 2),
        (["TRUE", "1", "false", "0"], 2),
        (["ill", "Ill ", "well", "NA", "n/a"], 2),
        (["YES", "NO", "NA"], 2),
        (["EU", "AS", "NA"], 3),
        (["Ca", "K", "Na"], 3),
    ],
)
def test_one_value_in_several_spellings(tmp_path, labels, classes):
    assert len(set(read(tmp_path, x=LEVEL, label=np.resize(labels, 80)).split()[1])) == classes


@pytest.mark.parametrize(
    "header, names",
    [
        (
            "id,Left,,Right,,class\n,p,t,p,t,",
            ["id", "Left p", "Left t", "Right p", "Right t", "class"],
        ),
        (
            ",Left,,Right,,\nid,p,t,p,t,class",
            ["id", "Left p", "Left t", "Right p", "Right t", "class"],
        ),
        ("id,L,L,R,R,class\n,p,t,p,t,", ["id", "L p", "L t", "R p", "R t", "class"]),
        ("Trial 3,,,,,\nid,a,b,c,d,class", ["id", "a", "b", "c", "d", "class"]),
        ("Trial 3,spring,,,,\nid,a,b,c,d,class", ["id", "a", "b", "c", "d", "class"]),
    ],
)
def test_headers_of_two_rows_give_joined_names(tmp_path, header, names):
    body = "".join(f"P{i},{v},{v},1.5,{i}.5,{LABELS[i]}\n" for i, v in enumerate(LEVEL))
    (tmp_path / "t.csv").write_text(f"{header}\n{body}")
    table = pl.read_table(tmp_path / "t.csv")
    assert (table.names, len(table)) == (names, 80)


@pytest.mark.parametrize(
    "names, target",
    [
        (["x", "site", "weight"], "weight"),
        (["site", "x", "price"], "price"),
        (["species", "x", "weight"], "species"),
        (["x", "species", "weight"], "species"),
        (["x", "weight"], "weight"),
    ],
)
def test_the_target_by_position(tmp_path, names, target):
    columns = {
        name: LABELS if name in ("site", "species") else RNG.normal(size=80) for name in names
    }
    assert choose_target(read(tmp_path, **columns), None)[0].name == target


@pytest.mark.parametrize(
    "values, is_number",
    [
        (np.resize(np.arange(20, 80), 600), True),
        (np.resize(np.arange(26), 600), False),
        (RNG.poisson(9, 600), True),
    ],
)
def test_whole_numbers_are_classes_only_if_they_number_them(tmp_path, values, is_number):
    y = read(tmp_path, x=RNG.normal(size=600), last=RNG.permutation(values)).split()[1]
    assert (y.dtype.kind == "f") == is_number
