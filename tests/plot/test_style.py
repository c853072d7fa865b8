import pytest
from matplotlib.figure import Figure

from protolearn.plot import style
from protolearn.plot.style import distinct_labels


def test_no_two_of_thirty_six_classes_look_alike():
    assert len({style.colour(j) for j in range(36)}) == 36
    assert style.marker(0) == style.marker(11) != style.marker(12)
    assert style.line(0) == style.line(11) != style.line(12)
    assert not {style.region_colour(j) for j in range(8)} & set(style.PALETTE)


@pytest.mark.parametrize("shade, shaded", [(0, "#204060"), (1, "#ffffff"), (-0.5, "#102030")])
def test_shades_lead_to_white_and_to_black(shade, shaded):
    assert style.shaded("#204060", shade) == shaded


def test_text_is_short_printable_and_no_mathematics():
    assert style.plain("$5\nto $6") == r"\$5 to \$6"
    assert style.plain("abcdefghijklmnopqrstuvwxyz", most=16) == "abcdefgh…tuvwxyz"
    assert len(style.plain("漢" * 30, most=40)) == 25
    assert style.wrapped("first_second_third", width=13) == "first_\nsecond_third"
    assert style.wrapped("word " * 50).count("\n") == 3


def test_names_that_would_be_cut_alike_are_told_apart():
    names = [f"concentration in the serum at visit {k} of the second study" for k in (1, 2)]
    first, second = style.distinct_labels(names)
    assert "t 1 of" in first and "t 2 of" in second
    assert style.distinct_labels(["a", "b", "a"]) == ["a (1)", "b", "a (3)"]


def test_ticks_are_short_and_years_stay_years(ax):
    style.plain_numbers(ax.xaxis)
    style.percentages(ax.yaxis)
    written = ax.xaxis.get_major_formatter()
    assert [written(x) for x in (2024, 25_000, -3.5e6)] == ["2024", "25k", "-3.5M"]
    assert ax.yaxis.get_major_formatter()(0.125) == "12.5%"


def test_of_many_names_every_few_are_shown_and_turned(ax, texts):
    style.name_ticks(ax.xaxis, [f"column {j}" for j in range(9)], most=5)
    assert texts(ax.xaxis) == [f"column {j}" for j in (0, 2, 4, 6, 8)]
    assert ax.get_xticklabels()[0].get_rotation() == 0
    style.name_ticks(ax.xaxis, [f"column {j}" for j in range(9)])
    assert ax.get_xticklabels()[0].get_rotation() == 60


def test_a_legend_has_each_class_in_its_colour_unless_they_are_too_many(ax, texts):
    style.legend(ax, range(31))
    assert ax.get_legend() is None
    style.legend(ax, ["oak", "elm"], [2, 5])
    assert texts(ax.get_legend().texts) == ["oak", "elm"]
    colours = [handle.get_color() for handle in ax.get_legend().legend_handles]
    assert colours == [style.colour(2), style.colour(5)]


def test_in_a_grid_without_a_layout_engine_a_legend_stays_within_its_axes():
    left, _ = Figure().subplots(1, 2)
    style.legend(left, ["oak"])
    assert left.get_legend().get_bbox_to_anchor().bounds == left.bbox.bounds


def test_long_names_that_differ_only_inside_get_different_labels():
    names = [f"concentration in the serum at visit {k} of the second study" for k in (1, 2)]
    first, second = distinct_labels(names)
    assert "1" in first and "2" in second and len(first) < 30
