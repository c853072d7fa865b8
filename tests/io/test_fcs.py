"""FCS files, whose true intensities are known."""

import gzip
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from protolearn import read_table
from protolearn.io import fcs
from protolearn.runtime.errors import InputError

DETECTORS = ["Time", "FSC-A", "FITC-A", "PE-A", "APC-A", "V450-A"]
MARKERS = ["", "", "CD3", "CD4", "CD8", " "]
TRUTH = np.random.default_rng(0).normal(3000, 3000, (50, 6))
SPILLED, SPILLOVER = [4, 2, 3], np.array([[1, 0.02, 0.1], [0, 1, 0.3], [0.05, 0.01, 1]])
OBSERVED = TRUTH.copy()
OBSERVED[:, SPILLED] = TRUTH[:, SPILLED] @ SPILLOVER


def stated(names="APC-A,FITC-A,PE-A", matrix=SPILLOVER):
    return ",".join([str(len(matrix)), names, *map(str, np.ravel(matrix))])


def values(table):
    return table.to_polars().to_numpy()


def data_set(events, dtype=">u2", late=0, **keywords):
    """The bytes of what FlowIO cannot write: whole numbers, and further data sets."""
    data, start = np.asarray(events, dtype).tobytes(), 1000
    end, (count, width) = start + len(data) - 1 + late, np.shape(events)
    text = {"BYTEORD": "4,3,2,1", "DATATYPE": "I", "MODE": "L", "NEXTDATA": 0, "PAR": width}
    text |= {"TOT": count, "BEGINDATA": start, "ENDDATA": end}
    for j in range(1, width + 1):
        text |= {f"P{j}N": f"FL{j}-H", f"P{j}B": 16, f"P{j}E": "0,0", f"P{j}R": 1024}
    pairs = "/" + "".join(f"${key}/{value}/" for key, value in (text | keywords).items())
    header = "FCS3.0    " + "".join(f"{n:8}" for n in (58, 57 + len(pairs), start, end, 0, 0))
    return (header + pairs).ljust(start).encode() + data + bytes(late)


@pytest.mark.parametrize(
    "keywords",
    [
        {"$SPILLOVER": stated()},
        {"SPILL": stated()},
        {"SPILL": stated("5, 3, 4")},
        {"$COMP": stated()},
        {"SPILL": stated(matrix=100 * SPILLOVER)},
    ],
)
def test_compensation_gives_the_truth(write_fcs, keywords):
    table = read_table(write_fcs("a.FCS", OBSERVED, DETECTORS, MARKERS, **keywords))
    assert table.names == ["FSC-A", "CD3", "CD4", "CD8", "V450-A"]
    assert table["CD3"].description == "FITC-A"
    assert_allclose(values(table)[:, 0], TRUTH[:, 1], rtol=1e-6)
    assert_allclose(values(table)[:, 1:], np.arcsinh(TRUTH[:, 2:] / 150), atol=1e-4)
    assert "were compensated" in table.notes[0] and "arcsinh(x / 150)" in table.notes[0]
    assert '"Time"' in table.notes[1]


@pytest.mark.parametrize(
    ("spill", "reason"),
    [
        ("0", "no spillover matrix"),
        (stated(matrix=np.eye(3)), "states no spillover"),
        (stated(matrix=np.ones((3, 3))), "singular"),
        (stated("APC-A,FITC-A,PerCP-A"), '"PerCP-A"'),
        (stated()[:-4], "damaged"),
        ("none", "damaged"),
        ("2,1,-0.1,-0.2,1", "does not name its channels"),
    ],
)
def test_a_matrix_that_cannot_be_used_is_named(write_fcs, spill, reason):
    table = read_table(write_fcs("a.fcs", OBSERVED, DETECTORS, SPILL=spill))
    assert "not compensated" in table.notes[0] and reason in table.notes[0]
    assert_allclose(values(table)[:, 1:], np.arcsinh(OBSERVED[:, 2:] / 150), atol=1e-5)


def test_an_export_is_not_compensated_twice(write_fcs):
    detectors = [*DETECTORS[:2], *(f"Comp-{name}" for name in DETECTORS[2:])]
    table = read_table(write_fcs("a.fcs", TRUTH, detectors, SPILL=stated()))
    assert "done before" in table.notes[0]
    assert_allclose(values(table)[:, 1:], np.arcsinh(TRUTH[:, 2:] / 150), atol=1e-5)


def test_a_marker_on_two_detectors(write_fcs):
    path = write_fcs("a.fcs", TRUTH[:, :3], ["PE-A", "PE-H", "APC-A"], ["CD4", "CD4", "CD8"])
    assert read_table(path).names == ["CD4 (PE-A)", "CD4 (PE-H)", "CD8"]


@pytest.mark.parametrize(
    ("detector", "instrument", "cofactor"),
    [("Nd142Di", "x", 5), ("CD19", "DVSSCIENCES-CYTOF-6.7", 5), ("FL1-A", "CytoFLEX LX", 150)],
)
def test_the_cofactor_follows_the_instrument(write_fcs, detector, instrument, cofactor):
    detectors = ["Time", "Event_length", "Event #", "Residual", detector]
    table = read_table(write_fcs("a.fcs", TRUTH[:, :5], detectors, cyt=instrument))
    assert table.names == (["Residual", detector] if cofactor == 150 else [detector])
    assert_allclose(table[detector].numbers, np.arcsinh(TRUTH[:, 4] / cofactor), atol=1e-5)


def test_gain(write_fcs):
    table = read_table(write_fcs("a.fcs", TRUTH[:, :2], ["SS Lin", "PE-A"], p1g="2", p2g="4"))
    expected = np.c_[TRUTH[:, 0] / 2, np.arcsinh(TRUTH[:, 1] / 4 / 150)]
    assert_allclose(values(table), expected, rtol=1e-5)


def test_transformed_values_are_kept(write_fcs):
    events = np.arcsinh(TRUTH[:, 2:] / 150)
    table = read_table(write_fcs("a.fcs", events, DETECTORS[2:], SPILL=stated()))
    assert_allclose(values(table), events, rtol=1e-6)
    assert "transformed already" in table.notes[0]


@pytest.mark.parametrize("late", [0, 1])
def test_ten_bits_with_a_log_amplifier(tmp_path, late):
    events = np.array([[0, 3], [256, 500], [512, 20], [1023, 1000]])
    (path := tmp_path / "a.fcs").write_bytes(data_set(events, late=late, P1E="4,0"))
    table = read_table(path)
    expected = np.c_[np.arcsinh(10 ** (events[:, 0] / 256) / 5), events[:, 1]]
    assert_allclose(values(table), expected, rtol=1e-5)
    assert 'arcsinh(x / 5), but for "FL2-H"' in table.notes[0]


def test_several_data_sets(tmp_path):
    first, second = [[100, 2], [3, 4]], [[500, 6], [7, 8]]
    path = tmp_path / "a.lmd"
    path.write_bytes(data_set(first, NEXTDATA=1008) + data_set(second))
    assert values(read_table(path)).tolist() == first
    assert "--sheet 2" in read_table(path).notes[0]
    assert values(read_table(path, sheet="2")).tolist() == second
    with pytest.raises(InputError, match="no data set 3"):
        read_table(path, sheet="3")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "no FCS file"),
        (b"CD3,CD4\n1,2\n", "no FCS file"),
        *((data_set(np.ones((9, 2)))[:size], "cut short") for size in (8, 100, 1010, 1035)),
        (data_set(np.ones((9, 2)), TOT=10), "lacks some of its 10 events"),
        (data_set(np.ones((9, 2))).replace(b"$TOT", b"$TIT"), r"lacks \$TOT"),
        (data_set(np.ones((9, 2)), DATATYPE="A"), "rare way"),
        (data_set(np.ones((9, 2)), MODE="u"), "rare way"),
        (data_set(np.ones((9, 2)), P1B=10), "rare way"),
        (data_set(np.ones((9, 2)), BYTEORD="3,4,1,2"), "rare way"),
        (data_set(np.ones((0, 2))), "no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_gets_a_message(tmp_path, content, words):
    (path := tmp_path / "a.fcs").write_bytes(content)
    with pytest.raises(InputError, match=words):
        read_table(path)


def test_a_file_has_the_same_values_however_it_is_read(write_fcs, monkeypatch):
    path = write_fcs("all/b.fcs", OBSERVED, DETECTORS, MARKERS, SPILL=stated())
    other = write_fcs("all/a.fcs", 9 * TRUTH[:, ::-1], DETECTORS[::-1], MARKERS[::-1])
    alone, folder = read_table(path), read_table(path.parent)
    assert_array_equal(folder.to_polars()[50:].select(alone.names).to_numpy(), values(alone))
    assert any(note.startswith(f'"{other.name}": ') and "not comp" in note for note in folder.notes)
    (packed := path.with_suffix(".fcs.gz")).write_bytes(gzip.compress(path.read_bytes()))
    monkeypatch.setattr(fcs, "BLOCK_CELLS", 60)
    assert_allclose(values(read_table(packed)), values(alone), rtol=1e-6)
    assert read_table(packed).lines.tolist() == list(range(1, 51))


def test_without_flowio(write_fcs, monkeypatch):
    path = write_fcs("a.fcs", TRUTH, DETECTORS)
    monkeypatch.setitem(sys.modules, "flowio", None)
    with pytest.raises(InputError, match=r"protolearn\[cytometry\]"):
        read_table(path)
