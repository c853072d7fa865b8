"""The readers of a program in ONNX.

No standard operator takes a part of a string or replaces a letter, and the one that lowers a string
needs a locale, which many machines lack. So what a text says is asked of it one binary digit at a
time, each by a regular expression.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce

import numpy as np

from ..program.operations import Node
from ..program.readers import (
    DIGIT,
    NUMBER,
    LevelReader,
    NumberReader,
    Reader,
    ShapeReader,
    mask_of,
    span_of,
)
from .letters import NO_BREAK_SPACE, Alphabet, escaped, hidden_levels
from .onnx_nodes import INDEX, ML_DOMAIN, Nodes

_SPACE = rf"[\s{escaped(NO_BREAK_SPACE)}]"
_THOUSANDS = r"[-+]?[1-9]\d{0,2}\.\d{3}"
_LONGEST_PATTERN = 30_000  # letters; RE2 refuses one that is too large
_DIGITS_AT_ONCE = 2  # are asked of the same rows, since choosing those has its price too
# The digits in which each bit is set, from the lowest.
_DIGITS_WITH_BIT = "[13579]", "[2367]", "[4567]", "[89]"


def takes_doubles(node: Node) -> bool:
    """Whether it reads a tensor of doubles, and not of strings."""
    return isinstance(node, NumberReader) and not node.words


def read_doubles(graph: Nodes, cells: str) -> list[str]:
    """The numbers of a `NumberReader`, each in the shape of the `cells`."""
    is_gap = graph.op("IsNaN", cells)
    is_unread = graph.op("IsInf", cells)
    number = graph.op("Where", graph.op("Or", is_gap, is_unread), 0.0, cells)
    return [number, graph.flag(is_gap), graph.flag(is_unread)]


def read(graph: Nodes, reader: Reader, cells: str) -> list[str]:
    """Each of the reader's numbers, from the strings of its `cells`."""
    match reader:
        case NumberReader():
            return _number(graph, reader, cells)
        case LevelReader():
            return [_level(graph, reader, cells)]
        case ShapeReader():
            return _shapes(graph, reader, cells)
    return [graph.double(_is_gap(graph, reader, cells))]


def _is_any(graph: Nodes, text: str, patterns: Iterable[str], space: str = _SPACE) -> str:
    """Whether the text, but for any `space` around it, is of one of the `patterns`."""
    groups: list[str] = []
    for pattern in patterns:
        if groups and len(groups[-1]) + len(pattern) < _LONGEST_PATTERN:
            groups[-1] += f"|{pattern}"
        else:
            groups.append(pattern)
    around = f"{space}*" if space else ""
    matches = (
        graph.op("RegexFullMatch", text, pattern=f"{around}(?:{group}){around}") for group in groups
    )
    return reduce(partial(graph.op, "Or"), matches)


def _is_gap(graph: Nodes, reader: Reader, text: str) -> str:
    return _is_any(graph, text, (f"(?i:{escaped(gap)})" for gap in reader.gaps))


def _from_bits(graph: Nodes, bits: Sequence[str]) -> str:
    """The number whose binary digits these are, from the lowest."""
    powers = 2.0 ** np.arange(len(bits))[:, None]
    return graph.op("MatMul", graph.double(graph.joined(*bits)), graph.constant(powers))


def _with_bit(choices: Sequence[str], bit: int) -> list[str]:
    """Those whose number, counted from 1, has this binary digit."""
    return [choice for number, choice in enumerate(choices, 1) if (number >> bit) & 1]


def _which(graph: Nodes, text: str, patterns: Sequence[str]) -> str:
    """The one pattern that the text has, counted from 1; or 0."""
    bits = [
        _is_any(graph, text, _with_bit(patterns, bit)) for bit in range(len(patterns).bit_length())
    ]
    return _from_bits(graph, bits)


def _among(graph: Nodes, text: str, results: Mapping[str, float], otherwise: str) -> str:
    """The result for the pattern that the text has."""
    if not results:
        return otherwise
    which = _which(graph, text, list(results))
    # Should two patterns fit, their bits would name a third, or one past the end.
    table = np.resize([0.0, *results.values()], 2 ** len(results).bit_length())
    result = graph.rows_of(table, graph.op("Cast", which, to=INDEX))
    return graph.op("Where", graph.op("Greater", which, 0.0), result, otherwise)


def _keyed(results: Mapping[str, float]) -> dict[str, float]:
    """By patterns for the texts that are folded to these keys."""
    patterns = {}
    for key, result in results.items():
        words = f"{_SPACE}+".join(map(escaped, key.split(" ")))
        patterns[f"(?i:{words})[.]*"] = result
    return patterns


def _exact(results: Mapping[str, float]) -> dict[str, float]:
    return {escaped(text): result for text, result in results.items()}


def _as_number(graph: Nodes, text: str) -> tuple[str, str]:
    """Whether the text is a number; and that number, or 0."""
    is_number = _is_any(graph, text, [NUMBER], space="")
    return is_number, graph.double(graph.op("Where", is_number, text, graph.constant("0", object)))


def _number(graph: Nodes, reader: NumberReader, text: str) -> list[str]:
    is_number, number = _as_number(graph, text)
    if reader.doubts_dots:
        is_number = graph.op("Xor", is_number, _is_any(graph, text, [_THOUSANDS], space=""))
    loose = _among(graph, text, _keyed(reader.keys), graph.constant([[0.0]]))
    word = _among(graph, text, _exact(reader.words), loose)
    is_gap = _is_gap(graph, reader, text)
    is_read = graph.op("Or", graph.op("Or", is_number, is_gap), graph.op("Greater", word, 0.0))
    value = graph.op("Where", is_number, number, word)
    return [value, graph.double(is_gap), graph.double(graph.op("Not", is_read))]


def _level(graph: Nodes, reader: LevelReader, text: str) -> str:
    """Only a cell that is not spelled just as its level, or as a gap, is looked at further."""
    indices = dict.fromkeys(reader.gaps, len(reader.levels))
    indices |= {level: index for index, level in enumerate(reader.levels)}
    exact = graph.op(
        "LabelEncoder", text, domain=ML_DOMAIN,
        keys_strings=list(indices), values_int64s=list(indices.values()), default_int64=-1,
    )  # fmt: skip
    index = graph.double(exact)
    is_other = graph.op("Less", index, 0.0)
    return graph.changed_where(is_other, index, text, partial(_other_level, graph, reader))


def _other_level(graph: Nodes, reader: LevelReader, text: str) -> str:
    """Of a text that is not spelled just as its level. Each later rule overrides the earlier."""
    unseen = float(len(reader.levels))
    index = graph.op("Add", graph.double(_is_doubtful(graph, reader, text)), unseen)
    if reader.values:
        values, indices = zip(*reader.values)
        is_number, number = _as_number(graph, text)
        flags = graph.double(graph.op("Equal", number, graph.constant([values])))
        below = graph.op("MatMul", flags, graph.constant(np.c_[list(indices)] - unseen))
        index = graph.op("Where", is_number, graph.op("Add", below, unseen), index)
    index = _among(graph, text, _keyed(reader.keys), index)
    index = graph.op("Where", _is_gap(graph, reader, text), unseen, index)
    return _among(graph, text, _exact(hidden_levels(reader)), index)


def _is_doubtful(graph: Nodes, reader: LevelReader, text: str) -> str:
    """Whether the text may be a level in a form that no pattern can fold."""
    alphabet = Alphabet.of(reader)
    # A pattern knows the capital of a plain letter.
    doubtful = (letter for letter in alphabet.doubtful if letter.lower() not in alphabet.plain)
    odd = rf"[\x00-\x1f{escaped(''.join(doubtful))}]"
    may_be_level = _is_any(graph, text, [f"(?:(?i:[{escaped(alphabet.plain)}])|{odd})*"])
    has_odd_letter = _is_any(graph, text, [f"(?s:.*){odd}(?s:.*)"])
    is_doubtful = graph.op("And", may_be_level, has_odd_letter)
    if not reader.values:
        return is_doubtful
    # ONNX has no way to take spaces or a decimal comma out of a number.
    is_loose = _is_any(graph, text, [NUMBER.replace("[.]", "[.,]") + "[.]*"])
    return graph.op("Or", is_doubtful, is_loose)


def _any_of(shapes: Iterable[str]) -> str:
    def pattern(run: re.Match[str]) -> str:
        return rf"\d{{{len(run[0])}}}" if run[0][0] == DIGIT else re.escape(run[0])

    runs = f"{DIGIT}+|[^{DIGIT}]+"
    choices = "|".join(re.sub(runs, pattern, mask_of(shape)) for shape in shapes)
    return f"(?:{choices})"


def _has_shapes(graph: Nodes, text: str, stages: Sequence[Sequence[str]], needed: int) -> str:
    """Whether the text is a shape of each stage in turn. It may end after those `needed`."""
    pattern = ""
    for count in range(len(stages), 0, -1):
        shapes = stages[count - 1]
        end = "" if any(shape.endswith(" ") for shape in shapes) else r"\s*"
        if count >= needed:
            pattern = f"(?:{pattern}|{end})" if pattern else end
        pattern = _any_of(shapes) + pattern
    return graph.op("RegexFullMatch", text, pattern=rf"(?i)\s*{pattern}")


def _shape_at(graph: Nodes, reader: ShapeReader, stage: int, text: str) -> str:
    """Which shape the text has at this stage, as a whole number."""
    stages = reader.stages
    shapes = reader.stages[stage]
    bits = []
    for bit in range(len(shapes).bit_length()):
        narrowed = [*stages[:stage], _with_bit(shapes, bit), *stages[stage + 1 :]]
        bits.append(_has_shapes(graph, text, narrowed, needed=stage + 1))
    return graph.op("Cast", graph.op("Min", _from_bits(graph, bits), float(len(shapes))), to=INDEX)


def _zeros(graph: Nodes, text: str, width: int, dtype: type) -> str:
    return graph.op("Expand", graph.constant([[0] * width], dtype), graph.op("Shape", text))


def _digits(graph: Nodes, text: str, count: str, most: int) -> str:
    """All digits of each text in a row, as bytes. It has `count` of them, and `most` at most."""

    def from_place(first: int, chosen: str) -> str:
        digits = []
        for place in range(first, first + _DIGITS_AT_ONCE):
            patterns = (rf"(?s)(?:\D*\d){{{place}}}\D*{digit}.*" for digit in _DIGITS_WITH_BIT)
            bits = [graph.op("RegexFullMatch", chosen, pattern=pattern) for pattern in patterns]
            digits.append(_from_bits(graph, bits))
        return graph.op("CastLike", graph.joined(*digits), zeros)

    zeros = _zeros(graph, text, _DIGITS_AT_ONCE, np.uint8)
    parts = []
    for first in range(0, most, _DIGITS_AT_ONCE):
        has_more = graph.op("Greater", count, graph.constant(first, np.int64))
        parts.append(graph.changed_where(has_more, zeros, text, partial(from_place, first)))
    return graph.joined(*parts)


def _field(graph: Nodes, digits: str, before: str, index: str, name: str, shapes: list[str]) -> str:
    """The number in a field, in a stage whose digits come after so many `before` them."""
    longest = max(shape.count(name) for shape in shapes)
    places, powers = np.zeros((2, len(shapes), longest))
    for k, shape in enumerate(shapes):
        start, count = span_of(name, shape)
        places[k, :count] = mask_of(shape[:start]).count(DIGIT) + np.arange(count)
        powers[k, :count] = 10.0 ** np.arange(count)[::-1]
    at = graph.op("Add", before, graph.rows_of(places, index, np.int64))
    own_digits = graph.double(graph.op("GatherElements", digits, at, axis=1))
    terms = graph.op("Mul", own_digits, graph.rows_of(powers, index))
    return graph.op("MatMul", terms, graph.constant(np.ones((longest, 1))))


def _shapes(graph: Nodes, reader: ShapeReader, text: str) -> list[str]:
    stages = [["", *shapes] for shapes in reader.stages]
    reaches = [_has_shapes(graph, text, reader.stages, needed=k + 1) for k in range(len(stages))]
    none = _zeros(graph, text, 1, np.int64)
    indices = [
        graph.changed_where(is_reached, none, text, partial(_shape_at, graph, reader, stage))
        for stage, is_reached in enumerate(reaches)
    ]
    counts = [[mask_of(shape).count(DIGIT) for shape in shapes] for shapes in stages]
    before = [graph.constant([[0]], np.int64)]
    for index, of_stage in zip(indices, counts):
        before.append(graph.op("Add", before[-1], graph.rows_of(of_stage, index, np.int64)))
    digits = _digits(graph, text, count=before[-1], most=sum(map(max, counts)) + 1)
    fields = []
    for name in reader.fields:
        stage = reader.stage_of(name)
        fields.append(_field(graph, digits, before[stage], indices[stage], name, stages[stage]))
    is_gap = _is_gap(graph, reader, text)
    is_unread = graph.op("Not", graph.op("Or", is_gap, reaches[0]))
    return [*map(graph.double, indices), *fields, graph.double(is_gap), graph.double(is_unread)]
