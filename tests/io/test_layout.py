"""What stands above the rows of a text file."""

from .visits import CSV, read


def test_a_survey_export_reads_as_the_clean_file(tmp_path):
    head, body = CSV.decode().split("\n", 1)
    ids = ",".join(f'"{{""ImportId"":""QID{j}""}}"' for j in range(4))
    table = read(tmp_path / "t.csv", f"{head}\nHow old?,CRP?,Where?,How are you?\n{ids}\n{body}")
    assert table.to_polars().equals(read(tmp_path / "clean.csv", CSV).to_polars())
    assert table["age"].description == "How old?"


def test_a_row_of_units_over_one_column_of_numbers_is_skipped(tmp_path):
    rows = ["town,dose,outcome", ",[mg],", *(f"t{k % 3},{k}.5,ill" for k in range(12))]
    assert len(read(tmp_path / "t.csv", "\n".join(rows))) == 12
