"""Files of R, written here byte by byte as "Serialization Formats" in "R Internals" has them."""

import gzip
import struct

import numpy as np
import pandas as pd
import pytest
import rdata

import protolearn as pl

NA = -(2**31)
PAIR, FUNCTION, STRING, LOGICAL, INTEGER, REAL, COMPLEX = 2, 3, 9, 10, 13, 14, 15
SYMBOL, TEXT, LIST, RAW, COMPACT, GLOBAL_ENVIRONMENT, NOTHING = 1, 16, 19, 24, 238, 253, 254
HAS_CLASS, HAS_ATTRIBUTES, HAS_TAG = 1 << 8, 1 << 9, 1 << 10
LATIN_1, UTF_8, S4 = 1 << 14, 1 << 15, 1 << 16


def words(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


NULL = words(NOTHING)


def string(text, mark=UTF_8):
    if text is None:
        return words(STRING, -1)
    content = text.encode("utf-8" if mark == UTF_8 else "latin-1")
    return words(STRING | mark, len(content)) + content


def symbol(name):
    return words(SYMBOL) + string(name)


def pairs(named):
    return b"".join(words(PAIR | HAS_TAG) + symbol(n) + v for n, v in named.items()) + NULL


def vector(kind, elements, classes="", **attributes):
    if classes:
        kind, attributes["class"] = kind | HAS_CLASS, text(*classes.split())
    content = words(len(elements)) + b"".join(elements)
    if not attributes:
        return words(kind) + content
    return words(kind | HAS_ATTRIBUTES) + content + pairs(attributes)


def text(*cells, **attributes):
    return vector(TEXT, list(map(string, cells)), **attributes)


def whole(*cells, **attributes):
    return vector(INTEGER, list(map(words, cells)), **attributes)


def real(*cells, **attributes):
    return vector(REAL, [struct.pack(">d", cell) for cell in cells], **attributes)


def integer64(*cells):
    return vector(REAL, [struct.pack(">q", cell) for cell in cells], "integer64")


def named(members, classes="", **attributes):
    return vector(LIST, list(members.values()), classes, names=text(*members), **attributes)


def frame(row_names=None, **columns):
    return named(columns, "data.frame", **{"row.names": row_names or whole(NA, -3)})


def compact(kind, state):
    about = words(PAIR) + symbol(kind) + words(PAIR) + symbol("base") + words(PAIR) + whole(13)
    return words(COMPACT) + about + NULL + state + NULL


def posixct(zone):
    return real(1614879001.25, np.nan, 1625090400, classes="POSIXct POSIXt", tzone=text(zone))


def posixlt(**changes):
    fields = {
        "sec": real(1.5, np.nan, 0),
        "min": whole(30, NA, 0),
        "hour": whole(18, NA, 0),
        "mday": whole(4, NA, 31),
        "mon": whole(2, NA, 11),
        "year": whole(121, NA, 69),
    }
    return named(fields | changes, "POSIXlt POSIXt", tzone=text("Europe/Berlin", "CET", "CEST"))


@pytest.fixture
def read(tmp_path):
    def read(stored, name="t.rds", **options):
        start = b"X\n" if name == "t.rds" else b"RDX3\nX\n"
        versions = words(3, 0x40400, 0x30500, 5) + b"UTF-8"
        (tmp_path / name).write_bytes(gzip.compress(start + versions + stored))
        return pl.read_table(tmp_path / name, **options)

    return read


K = real(0.5, 1.5, 2.5)
LOW_HIGH = real(1, 2, 9, names=text("low", "high", "refused"))
SPSS = "haven_labelled_spss haven_labelled vctrs_vctr double"
COLUMNS = {
    "integer64": (integer64(5, -(2**63), -7), ["5", None, "-7"]),
    "integer64 past a float": (
        integer64(2**53, 2**53 + 1, 1),
        ["9007199254740992", "9007199254740993", "1"],
    ),
    "ts": (real(4, np.nan, 6, classes="ts", tsp=real(2000, 2002, 1)), ["4", None, "6"]),
    "3:1": (compact("compact_intseq", real(3, 3, -1)), ["3", "2", "1"]),
    "logical": (vector(LOGICAL, [words(1), words(NA), words(0)]), ["true", None, "false"]),
    "latin-1": (vector(TEXT, [string("é", LATIN_1), string(None), string("é")]), ["é", None, "é"]),
    "a level for NA": (
        whole(2, 1, NA, classes="factor", levels=text("a", None)),
        [None, "a", None],
    ),
    "scale()": (real(-1, 0, 1, dim=whole(3, 1)), ["-1", "0", "1"]),
    "Date": (
        real(18690, np.inf, -1, classes="Date"),
        ["2021-03-04 00:00:00", None, "1969-12-31 00:00:00"],
    ),
    "POSIXct": (posixct("Europe/Berlin"), ["2021-03-04 18:30:01.250", None, "2021-07-01 00:00:00"]),
    "whole seconds": (
        whole(1, NA, 60, classes="POSIXct POSIXt"),
        ["1970-01-01 00:00:01", None, "1970-01-01 00:01:00"],
    ),
    "POSIXlt": (posixlt(), ["2021-03-04 18:30:01.500", None, "1969-12-31 00:00:00"]),
    "POSIXlt, recycled and carried over": (
        posixlt(mon=whole(13)),
        ["2022-02-04 18:30:01.500", None, "1970-03-03 00:00:00"],
    ),
    "difftime": (
        real(30, np.nan, 0.5, classes="difftime", units=text("hours")),
        ["1 days 06:00:00", None, "0 days 00:30:00"],
    ),
    "hms": (
        real(66_600, np.nan, 0, classes="hms difftime", units=text("secs")),
        ["18:30:00", None, "00:00:00"],
    ),
    "yearmon": (
        real(2000 + 1 / 12, np.nan, 2000 + 11 / 12, classes="yearmon"),
        ["2000-02-01", None, "2000-12-01"],
    ),
    "a declared gap": (
        real(2, 9, 1, classes=SPSS, labels=LOW_HIGH, na_values=real(9)),
        ["high", None, "low"],
    ),
    "a range of gaps": (
        real(98, 9, 1, classes=SPSS, labels=LOW_HIGH, na_range=real(90, np.inf)),
        [None, "refused", "low"],
    ),
    "labelled text": (
        text("m", "x", "f", classes=SPSS, labels=text("m", names=text("man")), na_values=text("x")),
        ["man", None, "f"],
    ),
    "a list": (
        vector(LIST, [text("Bus", "Bike"), NULL, real(1, 2.5)]),
        ["Bus;Bike", None, "1;2.5"],
    ),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_has_the_cells_that_r_shows(read, name):
    stored, shown = COLUMNS[name]
    table = read(frame(v=stored, k=K))
    assert table["v"].text.to_list() == shown and not table.notes


def test_orders_zones_and_descriptions_are_kept(read):
    table = read(
        frame(
            grade=whole(2, 1, NA, classes="ordered factor", levels=text("mild", "bad", "worse")),
            answer=real(2, 1, 2, classes="haven_labelled", labels=LOW_HIGH, label=text("How?")),
            seen=posixlt(),
        )
    )
    assert table["grade"].order == ("mild", "bad", "worse")
    assert table["answer"].levels == ("low", "high") and not table["answer"].order
    assert table["answer"].description == "How?" and table["seen"].zone == "Europe/Berlin"


def test_matrices_and_inner_frames_give_their_columns(read):
    headings = vector(LIST, [NULL, text("low", "high")])
    table = read(
        frame(
            row_names=text("Ann", "Bo", "Cy"),
            bare=whole(*range(6), dim=whole(3, 2)),
            limit=real(*range(10, 16), dim=whole(3, 2), dimnames=headings),
            eye=frame(left=K),
        )
    )
    assert table.names == ["index", "bare.1", "bare.2", "limit.low", "limit.high", "eye.left"]
    assert table.to_polars().row(1) == ("Bo", 1, 4, 11, 14, 1.5)


@pytest.mark.parametrize(
    "stored, reason",
    [
        (vector(COMPLEX, [bytes(16)] * 3), "neither real numbers"),
        (whole(*range(12), dim=whole(3, 2, 2)), "no single value"),
        (vector(LIST, [frame(k=K)] * 3), "more than plain vectors"),
        (vector(LIST, [K] * 3, "sfc_POINT sfc"), '"sfc_POINT"'),
        (vector(REAL | S4, [bytes(8)] * 3, "Period"), '"Period"'),
        (real(1.6e9, 1.7e9, 1.8e9, classes="Date"), "too large"),
    ],
    ids=range(6),
)
def test_a_column_that_cannot_be_read_is_named(read, stored, reason):
    table = read(frame(v=stored, k=K))
    (note,) = table.notes
    assert table.names == ["k"] and note.startswith('Left out the column "v"') and reason in note
    with pytest.raises(pl.InputError, match=reason):
        read(frame(v=stored))


def test_an_unknown_class_or_zone_is_named(read):
    table = read(frame(fee=real(1, 2, 4, classes="money"), seen=posixct("CEST-2")))
    assert table["fee"].numbers.tolist() == [1, 2, 4]
    assert table["seen"].text[0] == "2021-03-04 17:30:01.250"
    fee, seen = table.notes
    assert '"fee"' in fee and '"money"' in fee and '"seen" in UTC' in seen


def test_unmarked_text_follows_the_encoding_that_is_given(read):
    stored = frame(v=vector(TEXT, [string("é", mark=0)] * 3), k=K)
    with pytest.raises(pl.InputError, match="--encoding"):
        read(stored)
    assert read(stored, encoding="cp1252")["v"].text[0] == "é"


def test_the_other_objects_of_a_workspace_are_passed_over(read):
    function = words(FUNCTION | HAS_TAG, GLOBAL_ENVIRONMENT) + NULL + real(1)
    assert read(pairs({"f": function, "trial": frame(k=K)}), "t.RData").names == ["k"]
    with pytest.raises(pl.InputError, match="holds no data frame"):
        read(pairs({"f": function}), "t.RData")


@pytest.mark.parametrize(
    "stored",
    [
        pairs({"bytes": vector(RAW, [b"a"]), "trial": frame(k=K)}),
        pairs({f"x{i}": K for i in range(5000)}),
        pairs({"trial": frame(k=K)})[:-30],
    ],
    ids=["raw bytes", "thousands of objects", "cut short"],
)
def test_a_workspace_that_cannot_be_parsed_gets_a_way_out(read, stored):
    with pytest.raises(pl.InputError, match="saveRDS"):
        read(stored, "t.RData")


@pytest.mark.filterwarnings("ignore::FutureWarning:rdata")
def test_the_files_of_r(tmp_path):
    frame = pd.DataFrame({"dose": [1.5, np.nan, 3.0], "arm": pd.Categorical(["b", "a", "b"])})
    rdata.write_rds(tmp_path / "one.rds", frame)
    rdata.write_rda(tmp_path / "two.RData", {"trial": frame, "pilot": frame[:2]})
    for path, options in (("one.rds", {}), ("two.RData", {"sheet": "trial"})):
        found = pl.read_table(tmp_path / path, **options).to_polars().to_dict(as_series=False)
        assert found == {"dose": [1.5, None, 3.0], "arm": ["b", "a", "b"]}
    with pytest.raises(pl.InputError, match=r'"trial".*--sheet'):
        pl.read_table(tmp_path / "two.RData")
