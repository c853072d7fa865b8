"""The readers of a program as formulas on text, for SQL and a spreadsheet."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from string import ascii_lowercase, ascii_uppercase, digits

from ..program.operations import Program
from ..program.readers import (
    DIGIT,
    LevelReader,
    NumberReader,
    Reader,
    ShapeReader,
    mask_of,
    span_of,
)
from .letters import NO_BREAK_SPACE, Alphabet, folds_of, hidden_levels
from .scalar_texts import Formulas

UNREAD = 1e300  # stands for a number that could not be read
_MOST_NESTED = 10  # replacements in one step; SQLite's parser takes about twenty
_IN_ASCII_LOWER_CASE = str.maketrans(ascii_uppercase, ascii_lowercase)  # all that SQLite lowers


class Readings(Formulas):
    """Its `templates` also have those for text and for conditions, which `call` fills."""

    gap: str  # stands for a gap among numbers

    def __init__(self, program: Program) -> None:
        self._places: dict[Reader, list[str]] = {}
        super().__init__(program)

    def read(self, reader: Reader, place: int) -> str:
        if reader not in self._places:
            self._places[reader] = self._read(reader)
        return self._places[reader][place]

    def _read(self, reader: Reader) -> list[str]:
        match reader:
            case NumberReader():
                return self._number(reader)
            case LevelReader():
                return [self._level(reader)]
            case ShapeReader():
                return self._shapes(reader)
        return [self.flag(self._is_gap(reader, self.trimmed(reader)))]

    def _is_gap(self, reader: Reader, text: str) -> str:
        lowered = [gap.lower() for gap in reader.gaps]
        lowered += [gap.translate(_IN_ASCII_LOWER_CASE) for gap in reader.gaps]
        return self.is_among(self.call("lower", text), list(dict.fromkeys(lowered)))

    def _replaced(self, label: str, text: str, replacements: Iterable[tuple[str, str]]) -> str:
        for done, (old, new) in enumerate(replacements, 1):
            text = self.call("replace", text, self.string(old), self.string(new))
            if done % _MOST_NESTED == 0:
                text = self.named(label, text)
        return text

    def _number(self, reader: NumberReader) -> list[str]:
        text = self.trimmed(reader)
        unread = self.number(UNREAD)
        number = self.call("to_number", text)
        if reader.doubts_dots:
            number = self.call("if", self.call("may_be_thousands", text, number), unread, number)
        by_key = self.among(self.call("lower", text), reader.keys, unread)
        word = self.among(text, reader.words, by_key)
        other = self.call("if", self._is_gap(reader, text), self.gap, word)
        spelled = self.call("if", self.is_number(text), number, other)
        value = self.named(f"{reader.column} read", self.typed_number_or(reader, spelled))
        return [
            self.call("if", self.call("is_below", value, unread), value, self.number(0.0)),
            self.flag(self.call("is_gap", value)),
            self.flag(self.call("is_at_least", value, unread)),
        ]

    def _level(self, reader: LevelReader) -> str:
        """Only a cell that is not spelled just as its level is looked at further."""
        column = reader.column
        unseen = len(reader.levels)
        empty = self.string("")
        text = self.untrimmed(reader)
        exact = self.named(f"{column} as it is", self.position(text, reader.levels))

        def if_other(label: str, formula: str) -> str:
            return self.named(f"{column} {label}", self.call("if", f"{exact}<0", formula, empty))

        spaced = self._replaced(column, text, [(NO_BREAK_SPACE, " ")])
        trimmed = if_other("trimmed", self.call("trim", spaced))
        folds = folds_of([*reader.levels, *reader.keys])
        lowered = self.call("lower", self._replaced(column, trimmed, folds.items()))
        key = self.without_last_dots(column, self.call("single_spaces", lowered))
        key = if_other("key", key)
        is_doubtful = self.is_doubtful(key, Alphabet.of(reader))
        index = self.call("if", is_doubtful, unseen + 1, unseen)
        if reader.values:
            pointed = self._replaced(column, key, [(",", ".")])
            pointed = self.call("if", self.call("ends_in_comma", key), key, pointed)
            pointed = if_other("number", pointed)
            by_value = self.among_numbers(self.call("to_number", pointed), reader.values, unseen)
            index = self.call("if", self.is_number(pointed), by_value, index)
        index = self.among(key, reader.keys, index)
        index = self.call("if", self._is_gap(reader, trimmed), unseen, index)
        index = self.among(trimmed, hidden_levels(reader), index)
        return self.named(f"{column} index", self.call("if", f"{exact}<0", index, exact))

    def position(self, text: str, choices: Sequence[str]) -> str:
        """Of the text among the `choices`, from 0; or −1."""
        return self.among(text, {choice: k for k, choice in enumerate(choices)}, "-1")

    def _shapes(self, reader: ShapeReader) -> list[str]:
        """Each stage takes its shape off the front of the text, and of the text's mask."""
        column = reader.column
        text = self.trimmed(reader)
        is_gap = self.named(f"{column} is a gap", self.flag(self._is_gap(reader, text)))
        folds = folds_of(shape for shapes in reader.stages for shape in shapes)
        mask = self.call("lower", self._replaced(column, text, folds.items()))
        mask = self._replaced(column, mask, [(digit, DIGIT) for digit in digits if digit != DIGIT])
        indices = []
        fields = {}
        for stage, shapes in enumerate(reader.stages):
            mask = self.named(f"{column} mask", mask)
            index = self.named(f"{column} shape", self.first_fit(mask, list(map(mask_of, shapes))))
            indices.append(index)
            own_fields = [name for name in reader.fields if reader.stage_of(name) == stage]
            for name in own_fields:
                text = self.named(f"{column} rest", text)
                spans = [span_of(name, shape) for shape in ("", *shapes)]
                fields[name] = self.digits_at(text, index, spans)
            start = self.chosen(index, [len(shape) + 1 for shape in ("", *shapes)])
            mask, text = self.call("rest", mask, start), self.call("rest", text, start)
        has_rest = self.flag(f"{mask}<>{self.string('')}")
        skips = [  # of a stage, where a later one has a shape
            self.flag(f"{early}=0") + "*" + self.flag(f"{late}>0")
            for early, late in pairwise(indices)
        ]
        faults = "+".join([has_rest, *skips])
        is_unread = self.call("if", f"{is_gap}>0", self.number(0.0), faults)
        return [*indices, *(fields[name] for name in reader.fields), is_gap, is_unread]

    def string(self, text: str) -> str:
        raise NotImplementedError

    def untrimmed(self, reader: Reader) -> str:
        """A step with the cell's text."""
        raise NotImplementedError

    def trimmed(self, reader: Reader) -> str:
        """A step with the cell's text, without the spaces around it."""
        raise NotImplementedError

    def typed_number_or(self, reader: Reader, spelled: str) -> str:
        """The cell itself if it is known to be typed as a number; `UNREAD` for an infinity."""
        raise NotImplementedError

    def is_number(self, text: str) -> str:
        """Whether the text is a `NUMBER`."""
        raise NotImplementedError

    def is_among(self, text: str, choices: Sequence[str]) -> str:
        raise NotImplementedError

    def among(self, text: str, results: Mapping[str, float], otherwise: str) -> str:
        """The result whose key is exactly the text."""
        raise NotImplementedError

    def among_numbers(self, x: str, results: Sequence[tuple[float, int]], otherwise: int) -> str:
        raise NotImplementedError

    def without_last_dots(self, label: str, text: str) -> str:
        raise NotImplementedError

    def is_doubtful(self, key: str, alphabet: Alphabet) -> str:
        """Whether it may be a level in another form. A control character is a doubtful letter."""
        raise NotImplementedError

    def first_fit(self, text: str, starts: Sequence[str]) -> str:
        """The first of the `starts` that the text has, counted from 1; or 0."""
        raise NotImplementedError

    def chosen(self, index: str, wholes: Sequence[int]) -> str:
        """The one of the whole numbers at an `index` from 0."""
        raise NotImplementedError

    def digits_at(self, text: str, index: str, spans: Sequence[tuple[int, int]]) -> str:
        """The number in the span of the text that the `index` names; 0 if that is empty."""
        raise NotImplementedError
