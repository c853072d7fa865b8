"""Other programs, which run the exports."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from glob import glob
from pathlib import Path

import duckdb
import numpy as np
import onnxruntime
import pandas as pd
import psycopg
import pytest
from psycopg import sql


def program(*candidates):
    """CI has every judge; elsewhere, a test without its judge is skipped."""
    found = next(filter(None, map(shutil.which, candidates)), None)
    assert found or not os.environ.get("CI"), f"CI needs {candidates[0]}"
    return found or pytest.skip(f"{candidates[0]} is not installed")


def in_sqlite(query, frame):
    with sqlite3.connect(":memory:") as connection:
        frame.to_sql("new_rows", connection, index=False)
        return pd.read_sql(query, connection)


def in_duckdb(query, frame):
    connection = duckdb.connect()
    connection.register("new_rows", frame)
    return connection.sql(query).df()


def in_onnx(path, frame):
    session = onnxruntime.InferenceSession(path)
    cells = {
        given.name: frame[[given.name]].to_numpy(float)
        if given.type == "tensor(double)"
        else frame[[given.name]].astype(object).fillna("").map(str).to_numpy(object)
        for given in session.get_inputs()
    }
    names = [output.name for output in session.get_outputs()]
    return pd.DataFrame(dict(zip(names, map(np.ravel, session.run(None, cells)))))


@pytest.fixture(scope="session")
def postgres():
    """A server in a temporary folder, which answers only on a socket there."""
    tools = Path(program("initdb", *glob("/usr/lib/postgresql/*/bin/initdb"))).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def tool(name, *words):
            command = [tools / name, "-D", f"{folder}/data", *words]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        tool("initdb", "-U", "judge", "-E", "UTF8", "--no-locale", "--no-sync", "-A", "trust")
        tool("pg_ctl", "-w", "-o", f"-k {folder} -c listen_addresses='' -c jit=off", "start")

        def run(query, frame):
            kinds = {"f": "double precision", "i": "bigint", "b": "boolean"}
            columns = sql.SQL(", ").join(
                sql.Identifier(name) + sql.SQL(" " + kinds.get(cells.dtype.kind, "text"))
                for name, cells in frame.items()
            )
            with psycopg.connect(host=folder, user="judge", dbname="postgres") as connection:
                cursor = connection.execute(
                    sql.SQL("CREATE TEMP TABLE new_rows ({})").format(columns)
                )
                with cursor.copy("COPY new_rows FROM STDIN") as copy:
                    for row in frame.astype(object).where(frame.notna(), None).to_numpy():
                        copy.write_row(row)
                rows = cursor.execute(query).fetchall()
                return pd.DataFrame(rows, columns=[column.name for column in cursor.description])

        try:
            yield run
        finally:
            tool("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def judges(request, tmp_path):
    """By name: what another program makes of a model's export and some rows."""
    from protolearn import export

    def written(model, name, **options):
        export(model, tmp_path / name, **options)
        return tmp_path / name

    def in_calc(model, frame):
        import openpyxl

        book = openpyxl.load_workbook(written(model, "m.xlsx"))
        sheet, form = book["Many rows"], book["One case"]
        sheet.delete_rows(len(frame) + 2, 1000)
        fields = {row[0].value: row[1] for row in form.iter_rows(min_row=2)}
        for head in [cell for cell in sheet[1] if cell.value in fields.keys() & set(frame)][
            : len(frame.columns)
        ]:
            if str(sheet.cell(2, head.column).value).startswith("=IF(COUNTA"):
                break
            cells = frame[head.value].dropna()
            for row, value in (pd.to_datetime(cells) if head.value == "seen" else cells).items():
                for cell in [sheet.cell(row + 2, head.column), *[fields[head.value]] * (row == 0)]:
                    cell.value = value
                    cell.data_type = "s" if isinstance(value, str) else cell.data_type
        book.save(tmp_path / "filled.xlsx")
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        words = ["--headless", "--convert-to", "xlsx", "--outdir", "done", "filled.xlsx"]
        subprocess.run(
            [program("soffice"), profile, *words], check=True, cwd=tmp_path, capture_output=True
        )
        sheets = pd.read_excel(
            tmp_path / "done/filled.xlsx", None, keep_default_na=False, na_values=[""], dtype=object
        )
        assert sheets["One case"].iloc[0, 4] == sheets["Many rows"]["prediction"][0]
        return sheets["Many rows"]

    def in_chromium(model, frame):
        page = request.getfixturevalue("browser").new_page()
        script = """async ([text, rows]) => {
            const model = await import(URL.createObjectURL(new Blob([text], {type:
            "text/javascript"})));
            return JSON.parse(rows).map(model.predict);
        }"""
        rows = frame.to_json(orient="records", double_precision=15)
        return pd.DataFrame(page.evaluate(script, [written(model, "m.js").read_text(), rows]))

    def query(model, **options):
        return written(model, "m.sql", **options).read_text()

    return {
        "sqlite": lambda model, frame: in_sqlite(query(model), frame),
        "duckdb": lambda model, frame: in_duckdb(query(model), frame),
        "duckdb's own": lambda model, frame: in_duckdb(query(model, dialect="duckdb"), frame),
        "postgres": lambda model, frame: request.getfixturevalue("postgres")(query(model), frame),
        "onnx": lambda model, frame: in_onnx(written(model, "m.onnx"), frame),
        "workbook": in_calc,
        "script": in_chromium,
    }
