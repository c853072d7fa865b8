"""Files and frames as people write them, read as whole tables."""

import numpy as np
import pandas as pd
import polars
import pytest
import xlsxwriter

import protolearn as pl
from protolearn.columns.schema import Schema

pytestmark = pytest.mark.filterwarnings("ignore::protolearn.TableWarning")
RNG = np.random.default_rng(0)
LEVEL = RNG.uniform(1, 40, 80).round(1)
LABELS = RNG.choice(["ill", "well"], 80)
DAY = 86_400  # seconds


def first_column(table):
    return table.split()[0].to_numpy()[:, 0]


@pytest.mark.parametrize("sep, mark", [(",", "."), (";", ",")])
@pytest.mark.parametrize("limit", [3.5, 30.5])
def test_limits_are_numbers_just_past_the_limit(sep, mark, limit, read):
    cells = [f"<{limit}" if v < limit else "> 38" if v > 38 else str(v) for v in LEVEL]
    table = read(sep, crp=[cell.replace(".", mark) for cell in cells], label=LABELS)
    expected = np.where(limit > LEVEL, 0.99 * limit, np.where(LEVEL > 38, 1.01 * 38, LEVEL))
    np.testing.assert_allclose(first_column(table), expected)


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
def test_units_wide_digits_and_closed_limits_change_no_number(spelled, read):
    table = read(";", x=list(map(spelled, LEVEL)), age=LEVEL.round(), label=LABELS)
    np.testing.assert_array_equal(first_column(table), LEVEL)


def test_the_user_settles_the_rest(read):
    columns = {"dose": ["n.d.", *LEVEL[1:]], "ward": RNG.integers(1, 5, 80), "label": LABELS}
    X, _ = read(options={"number": ["Dose"], "category": ["ward"]}, **columns).split()
    assert X.columns == ["dose", *(f"ward = {k}" for k in range(1, 5))]
    np.testing.assert_array_equal(X["dose"], [np.nan, *LEVEL[1:]])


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


def test_pounds_a_dos_mark_and_a_header_of_years(tmp_path):
    lines = "".join(f"{k % 3},£{k}.50\r\n" for k in range(30))
    (path := tmp_path / "t.csv").write_bytes(f"size,price\r\n{lines}\x1a".encode("cp1252"))
    np.testing.assert_array_equal(pl.read_table(path)["price"].numbers, np.arange(30) + 0.5)
    path.write_text("1950,1990,2000\n" + "3.5,1.5,8\n4,2.5,7\n" * 5)
    assert pl.read_table(path).names == ["1950", "1990", "2000"]


def test_a_merged_cell_fills_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["patient", "level"])
        sheet.write_column(1, 1, [0.5, 1.5, 2.5, 3.5])
        sheet.merge_range(1, 0, 3, 0, "Ann")
        sheet.write(4, 0, "Bo")
    assert pl.read_table(tmp_path / "t.xlsx")["patient"].text.to_list() == [*["Ann"] * 3, "Bo"]


def test_a_frame_keeps_its_types():
    frame = pd.DataFrame(
        {
            "key": pd.array([2**60, 2**60 + 1, None], "Int64"),
            "pets": pd.Categorical(["None", "NA", "Jan 21"]),
            "lap": pd.to_timedelta([1.25, -0.5, 90_000.125], "s"),
        }
    )
    for given in frame, polars.from_pandas(frame):
        table = pl.read_table(given)
        assert table["key"].categories.n_unique() == 3 and not table.kinds["pets"].missing
        lap = Schema.of(table, ["key", "pets"]).encode(table)[0].array[:, 0]
        np.testing.assert_allclose(lap * DAY, [1.25, -0.5, 90_000.125])
