"""Other programs, which run the exports."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from glob import glob
from pathlib import Path

import pandas as pd
import psycopg
import pymysql
import pytest
from psycopg import sql

from benchmarks.judges import in_browser, in_calc, in_duckdb, in_onnx, in_sqlite, rows_of
from protolearn import export
from protolearn.exports import content_of
from protolearn.program.operations import Program


def program(*candidates):
    """CI has every judge; elsewhere, a test without its judge is skipped."""
    found = next(filter(None, map(shutil.which, candidates)), None)
    assert found or not os.environ.get("CI"), f"CI needs {candidates[0]}"
    return found or pytest.skip(f"{candidates[0]} is not installed")


def column_types(frame, moment="timestamp"):
    """The type in SQL of each column, as a user's own table would have it."""
    by_content = {
        "floating": "double precision",
        "integer": "bigint",
        "boolean": "boolean",
        "datetime64": moment,
        "date": "date",
        "time": "time",
        "timedelta64": "interval",
    }
    return {
        name: "timestamptz"
        if isinstance(cells.dtype, pd.DatetimeTZDtype)
        else by_content.get(pd.api.types.infer_dtype(cells), "text")
        for name, cells in frame.items()
    }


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
            columns = sql.SQL(", ").join(
                sql.Identifier(name) + sql.SQL(" " + kind)
                for name, kind in column_types(frame).items()
            )
            with psycopg.connect(host=folder, user="judge", dbname="postgres") as connection:
                cursor = connection.execute(
                    sql.SQL("CREATE TEMP TABLE new_rows ({})").format(columns)
                )
                with cursor.copy("COPY new_rows FROM STDIN") as copy:
                    for row in rows_of(frame):
                        copy.write_row(row)
                rows = cursor.execute(query).fetchall()
                return pd.DataFrame(rows, columns=[column.name for column in cursor.description])

        try:
            yield run
        finally:
            tool("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def mysql():
    """MySQL or MariaDB in a temporary folder, which answers only on a socket there."""
    server = program("mysqld", "mariadbd", "/usr/sbin/mariadbd")
    with tempfile.TemporaryDirectory() as folder:
        words = [
            server,
            "--no-defaults",
            f"--datadir={folder}/data",
            "--innodb-buffer-pool-size=32M",
        ]
        words += ["--user=root"] * (os.geteuid() == 0)
        os.mkdir(f"{folder}/data")
        if b"MariaDB" not in subprocess.check_output([server, "--version"]):
            subprocess.run([*words, "--initialize-insecure"], check=True, capture_output=True)
            words.append("--mysqlx=off")
        words += ["--skip-networking", "--skip-grant-tables", f"--socket={folder}/socket"]
        process = subprocess.Popen(words, stderr=subprocess.DEVNULL)

        def connected():
            while process.poll() is None:
                with suppress(pymysql.OperationalError):
                    return pymysql.connect(unix_socket=f"{folder}/socket", read_timeout=120)
                time.sleep(0.1)
            pytest.fail(f"{server} has ended")

        def run(query, frame):
            columns = ", ".join(
                f"`{name.replace('`', '``')}` {kind}"
                for name, kind in column_types(frame, moment="datetime(6)").items()
            )
            with connected() as connection, connection.cursor() as cursor:
                cursor.execute("CREATE DATABASE IF NOT EXISTS judge CHARACTER SET utf8mb4")
                cursor.execute("USE judge")
                cursor.execute(f"CREATE TEMPORARY TABLE new_rows ({columns})")
                slots = ", ".join(["%s"] * frame.shape[1])
                cursor.executemany(f"INSERT INTO new_rows VALUES ({slots})", rows_of(frame))
                cursor.execute(query)
                return pd.DataFrame(cursor.fetchall(), columns=[c[0] for c in cursor.description])

        try:
            yield run
        finally:
            process.kill()
            process.wait()


@pytest.fixture(scope="session")
def calc_profile(tmp_path_factory):
    """LibreOffice's settings, which it takes seconds to make at its first start."""
    return tmp_path_factory.mktemp("profile")


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """The path of a model's or a bare program's export. Judges of one language share it."""
    paths = {}
    models = []  # kept alive, so that no later one has the same id

    def written(model, name, dialect=None):
        key = id(model), name, dialect
        if key not in paths:
            paths[key] = write(model, tmp_path_factory.mktemp("export") / name, dialect)
            models.append(model)
        return paths[key]

    return written


def write(model, path, dialect=None):
    if isinstance(model, Program):
        path.write_bytes(content_of(model, path.suffix, dialect))
    else:
        export(model, path, dialect)
    return path


@pytest.fixture
def calc(calc_profile, tmp_path):
    """What LibreOffice makes of some rows, in a workbook that lies in `tmp_path`."""
    soffice = program("soffice")
    (tmp_path / "profile").symlink_to(calc_profile)
    return lambda path, frame: in_calc(soffice, path, frame)


@pytest.fixture
def judges(request, exported, tmp_path, monkeypatch):
    """By name: what another program makes of some rows, under the export of a model or of a bare
    program. A row without an answer is empty."""

    def workbook(model, frame):
        # Writing a thousand ready rows, only for the judge to delete them, is most of the time.
        monkeypatch.setattr("protolearn.exports.workbook._READY_ROWS", len(frame))
        return request.getfixturevalue("calc")(write(model, tmp_path / "m.xlsx"), frame)

    def script(model, frame):
        return in_browser(request.getfixturevalue("browser"), exported(model, "m.js"), frame)

    def query(model, **options):
        return exported(model, "m.sql", **options).read_text("utf-8")

    return {
        "sqlite": lambda model, frame: in_sqlite(query(model), frame),
        "sqlite's own": lambda model, frame: in_sqlite(query(model, dialect="sqlite"), frame),
        "duckdb": lambda model, frame: in_duckdb(query(model), frame),
        "duckdb's own": lambda model, frame: in_duckdb(query(model, dialect="duckdb"), frame),
        "postgres": lambda model, frame: request.getfixturevalue("postgres")(query(model), frame),
        "mysql": lambda model, frame: request.getfixturevalue("mysql")(
            query(model, dialect="mysql"), frame
        ),
        "onnx": lambda model, frame: in_onnx(exported(model, "m.onnx"), frame),
        "workbook": workbook,
        "script": script,
    }
