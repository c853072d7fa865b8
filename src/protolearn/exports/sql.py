"""A program as one SELECT. Its steps are columns of common table expressions, in layers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import ClassVar

from ..program.operations import WORD, Cell, Output, Program
from ..runtime.errors import InputError
from ..runtime.extras import needing
from .lowering import check_plain
from .scalars import Formulas, Scalar

_OWN_DIALECTS = None, "sqlite", "duckdb", "postgres"
_MOST_COLUMNS = 1600  # of a layer, in PostgreSQL
_NAME = re.compile(r"'(?:[^']|'')*'|\"(?:[^\"]|\"\")*\"|\b([a-z]\w*_\d+)\b")


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _case(subject: str, results: Mapping[str, object], otherwise: object) -> str:
    arms = "".join(f" WHEN {key} THEN {result}" for key, result in results.items())
    return (
        f"CASE{' ' * bool(subject)}{subject}{arms} ELSE {otherwise} END" if arms else str(otherwise)
    )


class _Query(Formulas):
    # The three databases share no name for the least and the greatest of two values.
    templates: ClassVar = {  # type: ignore[misc]
        "subtract": "({} - {})", "multiply": "({} * {})", "divide": "({} / {})",
        "minimum": "CASE WHEN {0} < {1} THEN {0} ELSE {1} END",
        "maximum": "CASE WHEN {0} > {1} THEN {0} ELSE {1} END",
        "less": "CASE WHEN {} < {} THEN 1e0 ELSE 0e0 END",
        "select": "CASE WHEN {} > 0 THEN {} ELSE {} END",
        "abs": "ABS({})", "square": "POWER({}, 2)", "sqrt": "SQRT({})", "exp": "EXP({})",
        "log": "LN({})", "floor": "FLOOR({})", "cos": "COS({})",
    }  # fmt: skip
    repeating = "minimum", "maximum", "Interpolate", "Count"

    def __init__(self, program: Program, dialect: str | None) -> None:
        self.dialect = dialect
        self.steps: dict[str, str] = {}  # formulas, by name
        self._names: dict[str, str] = {}
        super().__init__(program)

    def named(self, label: str, formula: str) -> str:
        if formula not in self._names:
            words = re.findall("[a-z0-9]+", label.lower())
            stem = "_".join(words if words and words[0][0].isalpha() else ["step", *words])[:40]
            self._names[formula] = f"{stem}_{len(self.steps) + 1}"
            self.steps[self._names[formula]] = formula
        return self._names[formula]

    def step(self, scalar: Scalar, formula: str) -> str:
        is_number = scalar.operation in ("LookUp", "Count", "less", "select")
        return self.named(scalar.label, _double(formula) if is_number else formula)

    def number(self, value: float) -> str:
        """With an exponent, which DuckDB and SQLite read as a double."""
        text = repr(value).removesuffix(".0") + "e0" * ("e" not in repr(value))
        return f"({text})" if text.startswith("-") else text

    def _column(self, cell: Cell) -> str:
        return self.named(cell.column, f"r.{_identifier(cell.column)}")

    def _text(self, cell: Cell) -> str:
        return self.named(f"{cell.column} text", f"TRIM(CAST({self._column(cell)} AS TEXT))")

    def _level(self, cell: Cell, values: Sequence[object], otherwise: str) -> str:
        if not cell.levels:
            return otherwise
        text = self._text(cell)
        loose = {_string(spelling): values[k] for spelling, k in cell.spellings.items()}
        exact = {_string(level): value for level, value in zip(cell.levels, values)}
        return _case(text, exact, _case(f"LOWER({text})", loose, otherwise))

    def _number(self, cell: Cell) -> str:
        """NULL for NaN, and for words such as NA, which SQLite would read as 0."""
        column = self._column(cell)
        if self.dialect not in (None, "sqlite", "postgres"):
            number = self.named(f"{cell.column} cell", f"TRY_CAST({column} AS DOUBLE)")
            number = f"CASE WHEN ABS({number}) < 1e308 THEN {number} END"
        else:
            text = self._text(cell)
            last = f"SUBSTR({text}, LENGTH({text}), 1)"
            number = f"CASE WHEN {last} BETWEEN '0' AND '9' THEN {_double(column)} END"
        words = [self.number(WORD * k) for k in range(1, len(cell.levels) + 1)]
        return self.named(f"{cell.column} read", self._level(cell, words, number))

    def _digits(self, text: str, start: int, count: int) -> str:
        return _double(f"'0' || SUBSTR({text}, {start}, {count})")

    def _seconds(self, clock: str) -> str:
        clock = self.named(
            "clock", f"CASE WHEN SUBSTR({clock}, 2, 1) = ':' THEN '0' || {clock} ELSE {clock} END"
        )
        parts = [
            f"CASE WHEN SUBSTR({clock}, {max(start - 1, 3)}, 1) = ':' "
            f"THEN {unit} * {self._digits(clock, start, 2)} ELSE 0 END"
            for start, unit in ((1, 3600), (4, 60), (7, 1))
        ]
        return f"({' + '.join(parts)})"

    def _date(self, cell: Cell, place: int) -> str:
        text = self._text(cell)
        forms = {f"{text} LIKE '____-__-__%'": text}
        if cell.order:
            first, second = (f"SUBSTR({text}, {start}, 2)" for start in (1, 4))
            month, day = (second, first) if cell.order == "dmy" else (first, second)
            is_so = " OR ".join(f"{text} LIKE '__{mark}__{mark}____%'" for mark in "/.-")
            forms[is_so] = (
                f"SUBSTR({text}, 7, 4) || '-' || {month} || '-' || {day} || SUBSTR({text}, 11)"
            )
        iso = self.named(f"{cell.column} ISO", _case("", forms, "''"))
        if place < 3:
            return self._digits(iso, *((1, 4), (6, 2), (9, 2))[place])
        return self._seconds(f"SUBSTR({iso}, 12)") if place == 3 else _flag(f"{iso} = ''", 1)

    def cell(self, cell: Cell, place: int) -> str:
        if cell.reading == "level":
            count = len(cell.levels)
            return self.named(f"{cell.column} index", self._level(cell, range(count), str(count)))
        if cell.reading == "number":
            number = self._number(cell)
            return _flag(f"{number} IS NULL", 1) if place else f"COALESCE({number}, 0e0)"
        if cell.reading == "date":
            return self._date(cell, place)
        text = self._text(cell)
        if cell.reading == "text":
            return _flag(f"{text} <> ''", 0)
        return _flag(f"{text} LIKE '%:%'", 0) if place else f"({self._seconds(text)} / 86400e0)"

    def look_up(self, index: str, values: list[float]) -> str:
        commonest = Counter(values).most_common(1)[0][0]
        arms = {str(k): self.number(value) for k, value in enumerate(values) if value != commonest}
        return _case(index, arms, self.number(commonest))

    def count(self, x: str, borders: list[float]) -> str:
        arms = {
            f"{x} <= {self.number(border)}": k for k, border in reversed(list(enumerate(borders)))
        }
        return _case("", dict(reversed(arms.items())), len(borders))

    def interpolate(self, x: str, knots: list[float], values: list[float]) -> str:
        number = self.number
        arms = {f"{x} <= {number(knots[0])}": number(values[0])}
        for (low, high), (start, end) in zip(pairwise(knots), pairwise(values)):
            slope = number((end - start) / (high - low))
            arms[f"{x} <= {number(high)}"] = f"{number(start)} + ({x} - {number(low)}) * {slope}"
        return _case("", arms, number(values[-1]))

    def output(self, output: Output) -> str:
        found = self.result_of(output.node)
        if output.labels:
            found = _case(
                found,
                dict(zip(map(str, range(len(output.labels))), map(_string, output.labels))),
                "NULL",
            )
        else:
            found = f"CAST({found} AS INTEGER)" if output.is_whole else _double(found)
        if output.unless:
            found = f"CASE WHEN {self.result_of(output.unless)} = 0 THEN {found} END"
        return found


def _double(formula: str) -> str:
    return f"CAST({formula} AS DOUBLE PRECISION)"


def _flag(condition: str, value: int) -> str:
    return f"CASE WHEN {condition} THEN {value}e0 ELSE {1 - value}e0 END"


def _names_in(formula: str) -> set[str]:
    return set(_NAME.findall(formula)) - {""}


def _layers(steps: Mapping[str, str], results: Sequence[str]) -> list[list[str]]:
    """The columns of each layer: its own steps, and those that it carries to a later one."""
    layer_of, last_use = dict[str, int](), dict[str, int]()
    for name, formula in steps.items():
        needs = _names_in(formula)
        layer_of[name] = max((layer_of[other] + 1 for other in needs), default=0)
        last_use |= {other: max(last_use.get(other, 0), layer_of[name]) for other in needs}
    count = max(layer_of.values(), default=0) + 1
    last_use |= dict.fromkeys(_names_in(" ".join(results)), count)
    layers: list[list[str]] = [[] for _ in range(count)]
    for name, layer in layer_of.items():
        layers[layer].append(f"{steps[name]} AS {name}")
        for later in layers[layer + 1 : last_use.get(name, 0)]:
            later.append(name)
    return layers


def query_of(program: Program, dialect: str | None, table: str, keep: Sequence[str]) -> str:
    check_plain(program, "SQL")
    dialect = dialect and dialect.lower().replace("postgresql", "postgres")
    query = _Query(program, dialect)
    kept = {name: query.named(name, f"r.{_identifier(name)}") for name in keep}
    results = kept | {output.name: query.output(output) for output in program.outputs}
    layers = _layers(query.steps, list(results.values()))
    if max(map(len, layers)) > _MOST_COLUMNS:
        raise InputError(
            f"This model needs more than the {_MOST_COLUMNS:,} columns that a query can have. "
            "Export it to .onnx, or fit it again with --max-columns."
        )
    # SQLite and PostgreSQL would otherwise copy each step into all of its uses.
    once = "MATERIALIZED " * (dialect in (None, "sqlite", "postgres"))
    source, parts = ".".join(map(_identifier, table.split("."))) + " AS r", []
    for number, columns in enumerate(layers, 1):
        listed = ",\n    ".join(columns or ["0 AS nothing"])
        parts.append(f"layer{number} AS {once}(\n  SELECT\n    {listed}\n  FROM {source}\n)")
        source = f"layer{number}"
    listed = ",\n  ".join(f"{formula} AS {_identifier(name)}" for name, formula in results.items())
    text = "WITH " + ", ".join(parts) + f"\nSELECT\n  {listed}\nFROM {source}"
    return text if dialect in _OWN_DIALECTS else _translated(text, str(dialect))


def _translated(text: str, dialect: str) -> str:
    with needing("export", "Another dialect of SQL"):
        import sqlglot
    if dialect not in (known := sorted(name.lower() for name in sqlglot.dialects.DIALECTS)):
        raise InputError(f'There is no dialect "{dialect}". Choose from: {", ".join(known)}.')
    return sqlglot.transpile(text, read="duckdb", write=dialect, pretty=True)[0]
