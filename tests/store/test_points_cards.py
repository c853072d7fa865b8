"""The totals of an edited points table."""

from pathlib import Path

import pandas as pd
import pytest

import protolearn as pl

NUMBER = """\
column,kind,value,points,answer
dose,number,0,0,
dose,number,10,100,
dose,number,(empty),50,
(total),prediction,,0,1
(total),prediction,,50,2
(total),prediction,,100,9
(model),task,number,,
"""
MANY_CLASSES = Path(__file__).with_name("format4") / "points.csv"


def opened(text, folder):
    (folder / "points.csv").write_text(text)
    return pl.load(folder / "points.csv")


def test_a_number_is_looked_up_among_the_totals(tmp_path):
    doses = pd.DataFrame({"dose": [0, 5, 10]})
    assert opened(NUMBER, tmp_path).predict(doses).tolist() == [1, 2, 9]


@pytest.mark.parametrize("total, line", [(0, 5), (50, 6), (100, 7)])
def test_a_mistyped_kind_among_the_totals_of_a_number_is_refused(total, line, tmp_path):
    edited = NUMBER.replace(f"prediction,,{total},", f"predicton,,{total},")
    with pytest.raises(pl.InputError, match=f'line {line} needs the kind "prediction"'):
        opened(edited, tmp_path)


def test_mistyped_starts_of_many_classes_are_refused(tmp_path):
    edited = MANY_CLASSES.read_text().replace("(total),start,", "(total),strat,")
    with pytest.raises(pl.InputError, match='needs the kind "start" or "odds double in"'):
        opened(edited, tmp_path)


def test_a_mistyped_task_is_refused(tmp_path):
    with pytest.raises(pl.InputError, match="line 8 names none of the tasks"):
        opened(NUMBER.replace("task,number", "task,clases"), tmp_path)


def test_a_survival_is_not_taken_for_a_missing_risk(tmp_path):
    totals = "".join(f"(total),survival at {t},,{x},0.5\n" for t in (1, 2) for x in (0, 100))
    edited = NUMBER.split("(total)")[0] + totals + "(model),task,event,,\n"
    with pytest.raises(pl.InputError, match='line 5 needs the kind "relative risk"'):
        opened(edited, tmp_path)
