"""The values of options, as users type them; and the rule that none is silently dropped."""

import argparse
import ast
import re
from typing import Any

_DIRECTIONS = {"+": 1, "+1": 1, "1": 1, "up": 1, "-": -1, "−": -1, "-1": -1, "down": -1}
_SEED_LIMIT = 2**32  # scikit-learn takes only seeds below it


class Once(argparse.Action):
    """Stores a value, and refuses another for the same option."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        value: object,
        option: str | None = None,
    ) -> None:
        value = self.const if self.nargs == 0 else value
        given = vars(namespace).setdefault("given", {})
        first_option, first_value = given.setdefault(self.dest, (option, value))
        if first_value != value:
            if self.dest == "target":
                parser.error("one --target is fitted at a time, so run the command once for each")
            if first_option == option:
                parser.error(f"{option} is given twice")
            parser.error(f"{option} contradicts {first_option}")
        setattr(namespace, self.dest, value)


class Merge(argparse.Action):
    """Collects name=value pairs, and refuses two values for one name."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        pairs: Any,
        option: str | None = None,
    ) -> None:
        merged = dict(getattr(namespace, self.dest) or {})
        for name, value in pairs:
            if merged.setdefault(name, value) != value:
                parser.error(f'{option} gives "{name}" two values')
        setattr(namespace, self.dest, merged)


def setting(text: str) -> list[tuple[str, object]]:
    """Such as "rank=2". A value that is no Python literal stays text."""
    name, sign, value = (part.strip() for part in text.partition("="))
    if not sign:
        raise argparse.ArgumentTypeError(f"expected name=value, not {text!r}")
    is_constant = value.lower() in ("true", "false", "none")
    try:
        literal = ast.literal_eval(value.title() if is_constant else value)
    except (ValueError, SyntaxError):
        literal = value
    return [(name.replace("-", "_"), literal)]


def directions(text: str) -> list[tuple[str, int]]:
    """Such as "dose=+,age=-"; a column's name may have commas."""
    pairs = re.findall(r"\s*([^=]+?)\s*=\s*([^,;=]*?)\s*(?:[,;]|$)", text)
    has_known_signs = all(sign.lower() in _DIRECTIONS for _, sign in pairs)
    ends_with_pair = re.search(r"=[^,;=]*[,;]?$", text)
    if not (pairs and has_known_signs and ends_with_pair):
        raise argparse.ArgumentTypeError(
            f'expected COL=+ or COL=-, such as "dose=+,age=-", not {text!r}'
        )
    return [(name, _DIRECTIONS[sign.lower()]) for name, sign in pairs]


def costs(text: str) -> tuple[float, float] | dict[str, float]:
    """Such as "5,1" or "5:1", or "ill=5,well=1". "5" alone is "5,1"."""
    try:
        if "=" in text:
            pairs = (part.rpartition("=") for part in text.split(","))
            return {label.strip(): float(cost) for label, _, cost in pairs}
        parts = re.split("[,:]", text)
        if len(parts) == 1:
            parts.append("1")
        miss, alarm = map(float, parts)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected MISS,ALARM, such as 5,1, not {text!r}"
        ) from None
    return miss, alarm


def share(text: str) -> float:
    """Such as 0.9, or 90%."""
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def labels(text: str) -> list[str]:
    return [label.strip() for label in text.split(",")]


def shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d+( ?[x×,] ?\d+)?", text.lower()):
        raise argparse.ArgumentTypeError(f"expected ROWSxCOLUMNS, such as 4x6, not {text!r}")
    return tuple(map(int, re.findall(r"\d+", text)))


def seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < _SEED_LIMIT):
        raise argparse.ArgumentTypeError(
            f"expected a whole number of at least 0, and below {_SEED_LIMIT}, not {text!r}"
        )
    return int(text)


def separator(text: str) -> str:
    names = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
    return names.get(text.lower(), text)


def rates(text: str) -> list[float]:
    """Such as "0.5,1,2"."""
    if re.fullmatch(r"0,\d+", text):
        raise argparse.ArgumentTypeError(f"write {text!r} with a decimal point")
    return [float(part) for part in text.split(",")]


def numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"write {text!r} as numbers, such as 365,730") from None
