"""The objects in a file of R, each unpacked only when it is asked for.

rdata parses the file. Its own conversion is not used: that takes in every object of a workspace,
fails on a function, and misreads the classes that it does not know.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..runtime.errors import InputError
from ..runtime.extras import needing

if TYPE_CHECKING:
    from rdata.parser import RObject, RObjectInfo

# Bits of an object's general-purpose field; see "R Internals", on the rest of the header.
_LATIN_1 = 1 << 2
_UTF_8 = 1 << 3
_S4 = 1 << 4
_MARKED = {_LATIN_1: "latin-1", _UTF_8: "utf-8"}
_ATOMIC = "LGL", "INT", "REAL", "STR"


@dataclass(frozen=True)
class RValue:
    node: "RObject"
    encoding: str  # of the strings that are not marked with one

    @property
    def is_atomic(self) -> bool:
        """Whether it is a vector of logicals, real numbers or strings."""
        return self.node.info.type.name in _ATOMIC

    @property
    def is_list(self) -> bool:
        return self.node.info.type.name == "VEC"

    @property
    def is_null(self) -> bool:
        return self.node.info.type.name == "NILVALUE"

    @property
    def is_s4(self) -> bool:
        return bool(self.node.info.gp & _S4)

    @cached_property
    def attributes(self) -> dict[str, "RValue"]:
        return dict(self._tagged(self.node.attributes))

    def attribute(self, name: str) -> list[Any]:
        """The elements of an attribute that is an atomic vector; none if there is no such."""
        value = self.attributes.get(name)
        return value.cells().to_list() if value and value.is_atomic else []

    @cached_property
    def classes(self) -> list[str]:
        return self.attribute("class")

    def cells(self) -> pl.Series:
        """The elements of an atomic vector, with null for NA."""
        stored = self.node.value
        if isinstance(stored, list):
            return pl.Series([self._text(string) for string in stored], dtype=pl.String)
        cells = pl.Series(np.ma.getdata(stored), nan_to_null=True)
        if np.ma.is_masked(stored):
            return cells.scatter(np.flatnonzero(stored.mask), None)
        return cells

    def members(self) -> list[tuple[str, "RValue"]]:
        """The elements of a list or a workspace, each with its name or with ""."""
        if not self.is_list:
            return list(self._tagged(self.node))
        names = self.attribute("names") or [""] * len(self.node.value)
        return [
            (name or "", RValue(node, self.encoding)) for name, node in zip(names, self.node.value)
        ]

    def _tagged(self, pairs: "RObject | None") -> Iterator[tuple[str, "RValue"]]:
        while pairs is not None and pairs.info.type.name == "LIST" and pairs.tag is not None:
            symbol = pairs.tag.referenced_object or pairs.tag
            node, pairs = pairs.value
            yield self._text(symbol.value) or "", RValue(node, self.encoding)

    def _text(self, string: "RObject") -> str | None:
        if string.value is None:
            return None
        mark = string.info.gp & (_LATIN_1 | _UTF_8)
        return string.value.decode(_MARKED.get(mark, self.encoding))


def _whole_sequence(state: "RObject") -> tuple["RObjectInfo", NDArray[np.int32]]:
    """Such as 100:1, which R stores by its ends. rdata drops the last two of one that falls."""
    from rdata.parser import DEFAULT_ALTREP_MAP

    info, _ = DEFAULT_ALTREP_MAP[b"compact_intseq"](state)
    count, first, step = state.value
    return info, (first + step * np.arange(count)).astype(np.int32)


def stored_in(path: Path, encoding: str | None) -> RValue:
    """The object that `saveRDS` has written, or the workspace that `save` has."""
    job = f"{path.name} is a file of R. Save it there with write.csv(), since reading it"
    with needing("r", job):
        from rdata.parser import DEFAULT_ALTREP_MAP, parse_data

    compact = {
        **DEFAULT_ALTREP_MAP,
        b"compact_intseq": _whole_sequence,
        b"wrap_list": DEFAULT_ALTREP_MAP[b"wrap_real"],  # every wrapper is opened alike
    }
    content = path.read_bytes()
    try:
        with warnings.catch_warnings(action="ignore"):  # of a name that does not fit the content
            parsed = parse_data(content, altrep_constructor_dict=compact)
    except MemoryError:
        raise
    except Exception as error:  # rdata has no error of its own; it asserts, recurses or misindexes
        raise InputError(
            f"{path.name} is damaged, is not a file of R, or holds an object that cannot be read, "
            "such as a fitted model or raw bytes. In R, save the data frame alone with saveRDS()."
        ) from error
    return RValue(parsed.object, encoding or parsed.extra.encoding or "utf-8")
