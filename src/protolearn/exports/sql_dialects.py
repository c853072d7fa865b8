"""What differs between databases.

A query reads every cell through its text. So a dialect is offered only if a cast to text keeps all
of a number and of a moment, whatever the session's settings, and if texts compare letter by letter.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..program.readers import NUMBER
from ..runtime.errors import InputError
from ..runtime.extras import needing
from .letters import escaped

_WHOLE_NUMBER = f"'^{NUMBER}$'"
_DIGITS = "'0123456789'"
_SIGNS_ALONE = "('', '.', '-', '+', '-.', '+.')"
_UNSIGNED = "CASE WHEN SUBSTR({0}, 1, 1) IN ('-', '+') THEN SUBSTR({0}, 2, 999) ELSE {0} END"
_EXPONENT = f"LOWER(LTRIM({_UNSIGNED}, '.0123456789'))"
# `NUMBER`, for SQLite, which has no regular expressions. The first line settles nearly all cells.
_NUMBER_BY_TRIMMING = (
    "{0} NOT LIKE '%.%.%' AND CASE WHEN LTRIM({0}, '.0123456789-+') = '' "
    f"THEN {{0}} NOT LIKE '_%-%' AND {{0}} NOT LIKE '_%+%' AND {{0}} NOT IN {_SIGNS_ALONE} "
    f"ELSE RTRIM({_EXPONENT}, {_DIGITS}) IN ('e', 'e-', 'e+') "
    "AND LOWER({0}) NOT LIKE '%.e%' AND LOWER(LTRIM({0}, '-+')) NOT LIKE 'e%' "
    f"AND CASE LENGTH({{0}}) - LENGTH(RTRIM({{0}}, {_DIGITS})) WHEN 1 THEN 1 WHEN 2 THEN 1 "
    "WHEN 3 THEN CASE WHEN SUBSTR({0}, LENGTH({0}) - 2, 1) < '3' THEN 1 END END = 1 END"
)
_ALL_ROWS = 2**64 - 1  # a LIMIT keeps MySQL from copying each step into all of its uses


@dataclass(frozen=True)
class Dialect:
    """By default, what SQLite, DuckDB and PostgreSQL share. Formulas have {} for a column."""

    text: str = "CAST({} AS TEXT)"
    double: str = "CAST({} AS DOUBLE PRECISION)"
    whole: str = "CAST({} AS INTEGER)"
    to_number: str = "CAST({} AS DOUBLE PRECISION)"  # of a text that is a number
    is_number: str = _NUMBER_BY_TRIMMING
    # A short cut past that test. Here it is for DuckDB, which gives '0' the type of the column.
    is_typed_number: str = "CAST(CASE WHEN 1 = 0 THEN {cell} ELSE '0' END AS TEXT) = '0.0'"
    typed_number: str = (  # NULL for NaN, and `unread` for an infinity
        "CASE WHEN {text} LIKE '%inf' THEN {unread} "
        "WHEN {text} NOT IN ('', 'nan', '-nan') THEN CAST({text} AS DOUBLE PRECISION) END"
    )
    without_last_dots: str = "RTRIM({}, '.')"
    entry: str = ""  # of a {list} of numbers at an {index} from 0, where that is faster than a CASE
    position: str = ""  # of a {text} in a {list}, from 0 or else −1, where that is faster too
    # SQLite and PostgreSQL would otherwise copy each step into all of its uses.
    once: str = "MATERIALIZED "
    most_columns: int = 1600  # of a layer, in PostgreSQL
    most_layers: int | None = None
    translation: str = ""  # the name in SQLGlot of what it is finally translated to

    def identifier(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def after(self, text: str, letters: str) -> str:
        """The text, without any of these letters at its start."""
        return f"LTRIM({text}, {self.string(letters)})"

    def statement(self, source: str, layers: Sequence[str], results: str) -> str:
        """The SELECT of the `results`. Each layer's columns come from the one before."""
        parts = []
        for number, columns in enumerate(layers, 1):
            parts.append(f"layer{number} AS {self.once}(\n  SELECT{columns}\n  FROM {source}\n)")
            source = f"layer{number}"
        query = f"WITH {', '.join(parts)}\nSELECT{results}\nFROM {source}"
        if not self.translation:
            return query
        with needing("export", "This dialect of SQL"):
            import sqlglot
        return sqlglot.transpile(query, read="duckdb", write=self.translation, pretty=True)[0]


class _ByPattern(Dialect):
    def after(self, text: str, letters: str) -> str:
        """MySQL's LTRIM takes no letters, and DuckDB's goes through them all for each row."""
        return f"REGEXP_REPLACE({text}, {self.string(f'^[{escaped(letters)}]+')}, '')"


class _MySQL(_ByPattern):
    def identifier(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def string(self, text: str) -> str:
        return super().string(text.replace("\\", "\\\\"))

    def statement(self, source: str, layers: Sequence[str], results: str) -> str:
        """Nested, since each step of a chained WITH doubles MySQL's time."""
        for number, columns in enumerate(layers, 1):
            source = f"(\n  SELECT{columns}\n  FROM {source} LIMIT {_ALL_ROWS}\n) AS layer{number}"
        return f"SELECT{results}\nFROM {source}"


_WITH_PATTERNS = Dialect(
    to_number="TRY_CAST({} AS DOUBLE)",
    is_number=f"REGEXP_MATCHES({{}}, {_WHOLE_NUMBER})",
    is_typed_number="",
    once="",
)
_POSTGRES = Dialect(is_typed_number="")
_MYSQL = _MySQL(
    text="CAST({} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin",
    double="CAST({} AS DOUBLE)",
    whole="CAST({} AS SIGNED)",
    to_number="CAST({} AS DOUBLE)",
    is_number=f"{{}} REGEXP {_WHOLE_NUMBER}",
    is_typed_number="",
    without_last_dots="TRIM(TRAILING '.' FROM {})",
    most_columns=1000,  # InnoDB takes 1,017 in a temporary table
    most_layers=56,  # it nests 63 SELECTs, of which a few are left for the user's own
)
TRANSLATED = "athena", "bigquery", "databricks", "presto", "redshift", "snowflake", "spark", "trino"
_DIALECTS = {
    "sqlite": Dialect(
        is_typed_number="TYPEOF({cell}) IN ('integer', 'real')",
        typed_number="CASE WHEN ABS({cell}) < {unread} THEN CAST({cell} AS REAL) ELSE {unread} END",
    ),
    "duckdb": _ByPattern(
        to_number=_WITH_PATTERNS.to_number,
        is_number=_WITH_PATTERNS.is_number,
        once="",
        is_typed_number="REGEXP_MATCHES(TYPEOF({cell}), '^(DOUBLE|FLOAT|DECIMAL|BIGINT|INTEGER)')",
        typed_number="CASE WHEN ABS(TRY_CAST({cell} AS DOUBLE)) < {unread} "
        "THEN TRY_CAST({cell} AS DOUBLE) WHEN NOT ISNAN(TRY_CAST({cell} AS DOUBLE)) "
        "THEN {unread} END",
        entry="[{list}][CAST({index} AS INTEGER) + 1]",
        position="(COALESCE(LIST_POSITION([{list}], {text}), 0) - 1)",
    ),
    "postgres": _POSTGRES,
    "postgresql": _POSTGRES,
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    **{name: replace(_WITH_PATTERNS, translation=name) for name in TRANSLATED},
}
_REFUSED = {
    "oracle": "its text of a date or a number depends on the session, and by default has no clock",
    "tsql": "its text of a number has only six digits, and that of a moment no seconds",
}


def dialect_named(name: str | None) -> Dialect:
    if not name:
        return Dialect()
    if dialect := _DIALECTS.get(name.lower()):
        return dialect
    reason = _REFUSED.get(name.lower())
    why = f", as it could give other answers than predict: {reason}" if reason else ""
    raise InputError(
        f'There is no dialect "{name}"{why}. Export to .onnx, or choose from: '
        f"{', '.join(sorted(_DIALECTS))}."
    )
