"""A program as the formulas of a spreadsheet."""

import math
from collections.abc import Mapping, Sequence
from string import digits

import numpy as np
from xlsxwriter.utility import xl_range_abs

from ..columns.cells.date_spellings import SECONDS, SERIALS
from ..program.operations import WORD, Output, Program
from ..program.readers import Reader
from .letters import Alphabet
from .text_readers import Readings

TABLES = "Tables"  # the name of the sheet
_OWN_TEXTS = {"", *digits, *" .,"}  # that may stand in a formula
_MOST_LAST_DOTS = 9  # that are taken off a level; a formula has no loop, so each count is tried
_TEMPLATES = {
    "subtract": "({}-{})", "multiply": "({}*{})", "divide": "({}/{})",
    "minimum": "MIN({},{})", "maximum": "MAX({},{})",
    "abs": "ABS({})", "square": "POWER({},2)", "sqrt": "SQRT({})",
    "exp": "EXP({})", "log": "LN({})", "floor": "INT({})", "cos": "COS({})",
    "if": "IF({},{},{})", "is_gap": "ISTEXT({})",
    "is_below": "AND(ISNUMBER({0}),N({0})<{1})", "is_at_least": "N({})>={}",
    "lower": "LOWER({})", "trim": "TRIM({})", "replace": "SUBSTITUTE({},{},{})",
    "rest": "MID({},{},99)", "ends_in_comma": 'RIGHT({})=","', "single_spaces": "TRIM({})",
    # VALUE would take the decimal mark of the reader's country.
    "to_number": '_xlfn.NUMBERVALUE({},".",",")',
    "may_be_thousands": 'AND(LEFT(RIGHT({0},4))=".",ABS({1})>=1,ABS({1})<=1000)',
}  # fmt: skip


def _clock(seconds: str) -> str:
    """Of whole seconds. The letters of TEXT's formats for times differ between languages."""
    return (
        f'INT({seconds}/3600)&":"&TEXT(MOD(INT({seconds}/60),60),"00")'
        f'&":"&TEXT(MOD({seconds},60),"00")'
    )


class Sheet(Readings):
    """Its formulas hold places such as <step3>, which each sheet fills with its own addresses.
    Users' text never stands in a formula, only in the `tables`."""

    templates = _TEMPLATES
    repeating = ("Interpolate",)
    gap = '""'

    def __init__(self, program: Program) -> None:
        self.inputs = {cell.column: cell for cell in program.cells}
        self.steps: dict[str, str] = {}  # labels, by formula
        self.tables: dict[tuple[float | str, ...], int] = {}
        self._places_of_steps: dict[str, str] = {}
        super().__init__(program)

    def table(self, values: Sequence[float | str]) -> str:
        column = self.tables.setdefault(tuple(values), len(self.tables))
        return f"{TABLES}!{xl_range_abs(0, column, len(values) - 1, column)}"

    def named(self, label: str, formula: str) -> str:
        if formula not in self._places_of_steps:
            place = f"<step{len(self.steps)}>"
            self._places_of_steps |= {formula: place, place: place}
            self.steps[formula] = label or f"step {len(self.steps) + 1}"
        return self._places_of_steps[formula]

    def number(self, value: float) -> str:
        text = repr(value).removesuffix(".0").upper()
        return f"({text})" if text.startswith("-") else text

    def string(self, text: str) -> str:
        return f'"{text}"' if text in _OWN_TEXTS else self.table([text])

    def _input(self, reader: Reader) -> str:
        return f"<input{list(self.inputs).index(reader.column)}>"

    def _text(self, reader: Reader) -> str:
        """An error such as #N/A is a gap, as it is in a file."""
        cell = self._input(reader)
        return f'IF(ISLOGICAL({cell}),IF({cell},"true","false"),IFERROR({cell}&"",""))'

    def untrimmed(self, reader: Reader) -> str:
        return self.named(f"{reader.column} text", self._text(reader))

    def trimmed(self, reader: Reader) -> str:
        """A sheet holds dates and times as numbers of days, which are spelled out here."""
        cell = self._input(reader)
        text = self.call("trim", self._text(reader))
        label = f"{reader.column} text"
        reading = self.inputs[reader.column].reading
        if reading == "date":
            text = self._date_or(label, cell, text)
        elif reading in ("time", "duration"):
            text = self._time_or(label, cell, text)
        return self.named(label, text)

    def _date_or(self, label: str, cell: str, otherwise: str) -> str:
        is_typed = f"IF(ISNUMBER({cell}),AND({cell}>={SERIALS[0]},{cell}<={SERIALS[1]}))"
        seconds = self.named(label, f"IF({is_typed},ROUND({cell}*{SECONDS},0),0)")
        day = '&"-"&'.join(f"{part}({seconds}/{SECONDS})" for part in ("YEAR", "MONTH", "DAY"))
        clock = _clock(f"({seconds}-INT({seconds}/{SECONDS})*{SECONDS})")
        return f'IF({seconds}>0,{day}&" "&{clock},{otherwise})'

    def _time_or(self, label: str, cell: str, otherwise: str) -> str:
        micro = self.named(label, f"IF(ISNUMBER({cell}),ROUND(ABS({cell})*{SECONDS}*1E6,0),0)")
        clock = _clock(f"INT({micro}/1E6)")
        fraction = f'TEXT({micro}-INT({micro}/1E6)*1E6,"000000")'
        return f'IF(ISNUMBER({cell}),IF({cell}<0,"-","")&{clock}&"."&{fraction},{otherwise})'

    def typed_number_or(self, reader: Reader, spelled: str) -> str:
        cell = self._input(reader)
        return f"IF(AND(ISNUMBER({cell}),NOT(ISLOGICAL({cell}))),{cell},{spelled})"

    def _is_made_of(self, text: str, letters: str) -> str:
        counts = f'LEN({text})-LEN(SUBSTITUTE({text},{self.table(list(letters))},""))'
        return f"SUMPRODUCT({counts})=LEN({text})"

    def is_number(self, text: str) -> str:
        """A spreadsheet would also take a share, a date, or spaces between digits for one."""
        unsigned = f'SUBSTITUTE(SUBSTITUTE("e"&LOWER({text}),"e-","e"),"e+","e")'
        is_plain = self._is_made_of(unsigned, digits + ".e")
        has_digits = f'SUBSTITUTE({unsigned},".","")<>"e"'
        return f"AND({is_plain},{has_digits},ISNUMBER({self.call('to_number', text)}))"

    def is_among(self, text: str, choices: Sequence[str]) -> str:
        return f"SUMPRODUCT(1*EXACT({self.table(choices)},{text}))>0"

    def among(self, text: str, results: Mapping[str, float], otherwise: str) -> str:
        """MATCH would take * and ? for patterns. A sheet has 15 digits, too few for `WORD`."""
        if not results:
            return otherwise
        power = round(math.log2(WORD)) if max(results.values()) >= WORD else 0
        numbers = self.table([result / 2**power for result in results.values()])
        matched = f"SUMPRODUCT(EXACT({self.table(list(results))},{text})*{numbers})"
        if power:
            matched += f"*2^{power}"
        return self.call("if", self.is_among(text, list(results)), matched, otherwise)

    def among_numbers(self, x: str, results: Sequence[tuple[float, int]], otherwise: int) -> str:
        values, indices = (self.table(part) for part in zip(*results))
        return f"IFERROR(INDEX({indices},MATCH({x},{values},0)),{otherwise})"

    def without_last_dots(self, label: str, text: str) -> str:
        text = self.named(f"{label} in lower case", text)
        dots = self.table(["." * count for count in range(1, _MOST_LAST_DOTS + 1)])
        return f"LEFT({text},LEN({text})-SUMPRODUCT(1*EXACT(RIGHT({text},LEN({dots})),{dots})))"

    def is_doubtful(self, key: str, alphabet: Alphabet) -> str:
        may_be_level = self._is_made_of(f"CLEAN({key})", alphabet.plain + alphabet.doubtful)
        return f"IF({self._is_made_of(key, alphabet.plain)},FALSE,{may_be_level})"

    def first_fit(self, text: str, starts: Sequence[str]) -> str:
        table = self.table(starts)
        count = len(starts)
        from_last = self.table([float(count - k) for k in range(count)])
        best = f"SUMPRODUCT(MAX(EXACT(LEFT({text},LEN({table})),{table})*{from_last}))"
        return f"MOD({count + 1}-{best},{count + 1})"

    def chosen(self, index: str, wholes: Sequence[int]) -> str:
        return self.look_up(index, list(map(float, wholes)))

    def digits_at(self, text: str, index: str, spans: Sequence[tuple[int, int]]) -> str:
        start, count = (self.chosen(index, part) for part in zip(*spans))
        return f'VALUE("0"&MID({text},{start}+1,{count}))'

    def look_up(self, index: str, values: list[float]) -> str:
        return f"INDEX({self.table(values)},{index}+1)"

    def count(self, x: str, borders: list[float]) -> str:
        return f"SUMPRODUCT(1*({self.table(borders)}<{x}))"

    def interpolate(self, x: str, knots: list[float], values: list[float]) -> str:
        held = self.named("", f"MEDIAN({self.number(knots[0])},{x},{self.number(knots[-1])})")
        at = self.named("", f"MATCH({held},{self.table(knots)},1)")
        slopes = [*(np.diff(values) / np.diff(knots)).tolist(), 0.0]
        start, low, slope = (f"INDEX({self.table(part)},{at})" for part in (values, knots, slopes))
        return f"({start}+({held}-{low})*{slope})"

    def output(self, output: Output) -> str:
        answer = self.result_of(output.node)
        if output.labels:
            answer = f'INDEX({self.table(output.labels)},{answer}+1)&""'
        if output.unless:
            answer = f'IF({self.result_of(output.unless)}>0,"",{answer})'
        return answer
