"""A program as one SELECT. Its steps are the columns of subqueries, in layers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

from ..program.operations import Output, Program
from ..program.readers import Reader
from ..runtime.errors import InputError
from .letters import Alphabet
from .lowering import check_plain
from .scalars import Scalar
from .sql_dialects import Dialect, dialect_named
from .sql_layers import in_layers
from .text_readers import UNREAD, Readings

_TEMPLATES = {
    "subtract": "({} - {})", "multiply": "({} * {})", "divide": "({} / {})",
    # The databases share no name for the least and the greatest of two values.
    "minimum": "CASE WHEN {0} < {1} THEN {0} ELSE {1} END",
    "maximum": "CASE WHEN {0} > {1} THEN {0} ELSE {1} END",
    "abs": "ABS({})", "square": "POWER({}, 2)", "sqrt": "SQRT({})", "exp": "EXP({})",
    "log": "LN({})", "floor": "FLOOR({})", "cos": "COS({})",
    "if": "CASE WHEN {} THEN {} ELSE {} END", "is_gap": "{} IS NULL",
    "is_below": "{} < {}", "is_at_least": "{} >= {}",
    "lower": "LOWER({})", "trim": "COALESCE(TRIM({}), '')", "replace": "REPLACE({}, {}, {})",
    "rest": "SUBSTR({}, {}, 99)", "ends_in_comma": "{} LIKE '%,'",
    # Of a text in lower case, so that the capitals can mark where spaces meet.
    "single_spaces": "TRIM(REPLACE(REPLACE(REPLACE({}, ' ', 'AB'), 'BA', ''), 'AB', ' '))",
    "may_be_thousands": "{0} LIKE '%.___' AND ABS({1}) BETWEEN 1 AND 1000",
}  # fmt: skip
_LONGEST_FACTOR = 90  # letters, as of a name less a number; more would be hard to read twice
_LONGEST_STEM = 40  # letters of a step's name, which leaves room for its number in PostgreSQL's 63
_MOST_ARMS = 4  # of a CASE that is as fast as a list
_MOST_TEXTS = 8  # of a CASE that finds a text as fast as a search in a list


def _case(subject: str, results: Mapping[str, object], otherwise: object) -> str:
    arms = "".join(f" WHEN {key} THEN {result}" for key, result in results.items())
    if not arms:
        return str(otherwise)
    opening = f"CASE {subject}" if subject else "CASE"
    return f"{opening}{arms} ELSE {otherwise} END"


def _runs(index: str, results: Sequence[object]) -> dict[str, object]:
    """The arms of a CASE that gives the result at `index`, one for each run of equal results."""
    arms = {}
    end = 0
    for result, run in groupby(results):
        end += len(list(run))
        arms[f"{index} < {end}"] = result
    return arms


def _by_runs(index: str, results: Sequence[object]) -> str:
    arms = _runs(index, results)
    _, last = arms.popitem()
    return _case("", arms, otherwise=last)


class _Query(Readings):
    repeating = "minimum", "maximum", "Interpolate", "Count"
    gap = "NULL"

    def __init__(self, program: Program, dialect: Dialect) -> None:
        self.dialect = dialect
        self.templates = _TEMPLATES | {"to_number": dialect.to_number}
        self.steps: dict[str, str] = {}  # formulas, by name
        self._names: dict[str, str] = {}
        super().__init__(program)

    def call(self, function: str, *operands: object) -> str:
        """POWER takes DuckDB ten times as long as a product."""
        if function == "square" and len(str(operands[0])) <= _LONGEST_FACTOR:
            return super().call("multiply", *operands, *operands)
        return super().call(function, *operands)

    def named(self, label: str, formula: str) -> str:
        if formula in self.steps:
            return formula
        if formula not in self._names:
            words = re.findall("[a-z0-9]+", label.lower())
            if not words or not words[0][0].isalpha():
                words.insert(0, "step")
            stem = "_".join(words)[:_LONGEST_STEM]
            self._names[formula] = f"{stem}_{len(self.steps) + 1}"
            self.steps[self._names[formula]] = formula
        return self._names[formula]

    def step(self, scalar: Scalar, formula: str) -> str:
        if scalar.operation in ("LookUp", "Count", "less", "select"):
            formula = self.dialect.double.format(formula)
        return self.named(scalar.label, formula)

    def number(self, value: float) -> str:
        """With an exponent, which most databases read as a double."""
        text = repr(value).removesuffix(".0")
        if "e" not in text:
            text += "e0"
        return f"({text})" if text.startswith("-") else text

    def string(self, text: str) -> str:
        return self.dialect.string(text)

    def column(self, name: str) -> str:
        return f"r.{self.dialect.identifier(name)}"

    def untrimmed(self, reader: Reader) -> str:
        return self.named(reader.column, self.dialect.text.format(self.column(reader.column)))

    def trimmed(self, reader: Reader) -> str:
        text = self.dialect.text.format(self.column(reader.column))
        return self.named(f"{reader.column} text", self.call("trim", text))

    def typed_number_or(self, reader: Reader, spelled: str) -> str:
        if not self.dialect.is_typed_number:
            return spelled
        parts = {
            "cell": self.named(reader.column, self.column(reader.column)),
            "text": self.trimmed(reader),
            "unread": self.number(UNREAD),
        }
        is_typed = self.dialect.is_typed_number.format(**parts)
        return self.call("if", is_typed, self.dialect.typed_number.format(**parts), spelled)

    def is_number(self, text: str) -> str:
        return self.dialect.is_number.format(text)

    def is_among(self, text: str, choices: Sequence[str]) -> str:
        return f"{text} IN ({', '.join(map(self.string, choices))})"

    def among(self, text: str, results: Mapping[str, float], otherwise: str) -> str:
        arms = {
            self.string(key): result if isinstance(result, int) else self.number(result)
            for key, result in results.items()
        }
        return _case(text, arms, otherwise)

    def position(self, text: str, choices: Sequence[str]) -> str:
        if self.dialect.position and len(choices) > _MOST_TEXTS:
            listed = ", ".join(map(self.string, choices))
            return self.dialect.position.format(text=text, list=listed)
        return super().position(text, choices)

    def among_numbers(self, x: str, results: Sequence[tuple[float, int]], otherwise: int) -> str:
        return _case(x, {self.number(value): result for value, result in results}, otherwise)

    def without_last_dots(self, label: str, text: str) -> str:
        return self.dialect.without_last_dots.format(text)

    def is_doubtful(self, key: str, alphabet: Alphabet) -> str:
        rest = self.dialect.after(key, alphabet.plain)
        beyond = self.dialect.after(key, alphabet.plain + alphabet.doubtful)
        return f"{rest} <> '' AND {beyond} <= ' '"

    def first_fit(self, text: str, starts: Sequence[str]) -> str:
        arms = {} if "" in starts else {f"{text} = ''": 0}
        arms |= {f"{text} LIKE {self.string(start + '%')}": k for k, start in enumerate(starts, 1)}
        return _case("", arms, 0)

    def chosen(self, index: str, wholes: Sequence[int]) -> str:
        return _by_runs(index, wholes)

    def digits_at(self, text: str, index: str, spans: Sequence[tuple[int, int]]) -> str:
        numbers = [
            self.call("to_number", f"SUBSTR({text}, {start + 1}, {count})") if count else "0e0"
            for start, count in spans
        ]
        return _by_runs(index, numbers)

    def look_up(self, index: str, values: list[float]) -> str:
        commonest = Counter(values).most_common(1)[0][0]
        arms = {str(k): self.number(value) for k, value in enumerate(values) if value != commonest}
        if index in self.steps and len(_runs(index, values)) < len(arms):
            return _by_runs(index, list(map(self.number, values)))
        if self.dialect.entry and len(arms) > _MOST_ARMS:
            return self.dialect.entry.format(index=index, list=", ".join(map(self.number, values)))
        return _case(index, arms, self.number(commonest))

    def count(self, x: str, borders: list[float]) -> str:
        # Of equal borders the first counts, so they are entered from the last.
        backwards = reversed(list(enumerate(borders)))
        arms = {f"{x} <= {self.number(border)}": count for count, border in backwards}
        return _case("", dict(reversed(arms.items())), len(borders))

    def interpolate(self, x: str, knots: list[float], values: list[float]) -> str:
        number = self.number
        arms = {f"{x} <= {number(knots[0])}": number(values[0])}
        for (low, high), (start, end) in zip(pairwise(knots), pairwise(values)):
            slope = number((end - start) / (high - low))
            arms[f"{x} <= {number(high)}"] = f"{number(start)} + ({x} - {number(low)}) * {slope}"
        return _case("", arms, number(values[-1]))

    def output(self, output: Output) -> str:
        answer = self.result_of(output.node)
        if output.labels:
            labels = {str(k): self.string(label) for k, label in enumerate(output.labels)}
            answer = _case(answer, labels, "NULL")
        elif output.is_whole:
            answer = self.dialect.whole.format(answer)
        else:
            answer = self.dialect.double.format(answer)
        if output.unless:
            answer = f"CASE WHEN {self.result_of(output.unless)} = 0 THEN {answer} END"
        return answer


def query_of(program: Program, dialect_name: str | None, table: str, keep: Sequence[str]) -> str:
    check_plain(program, "SQL")
    dialect = dialect_named(dialect_name)
    program = program.withholding()
    query = _Query(program, dialect)
    kept = {name: query.named(name, query.column(name)) for name in keep}
    results = kept | {output.name: query.output(output) for output in program.outputs}
    layers, formulas = in_layers(query.steps, list(results.values()), dialect.most_layers)
    if max(map(len, layers)) > dialect.most_columns:
        raise InputError(
            f"This model needs more than the {dialect.most_columns:,} columns that a query can "
            "have. Export it to .onnx, or fit it again with --max-columns."
        )
    answers = [
        f"{formula} AS {dialect.identifier(name)}" for name, formula in zip(results, formulas)
    ]
    return dialect.statement(
        source=".".join(map(dialect.identifier, table.split("."))) + " AS r",
        layers=["\n    " + ",\n    ".join(columns or ["0 AS nothing"]) for columns in layers],
        results="\n  " + ",\n  ".join(answers),
    )
