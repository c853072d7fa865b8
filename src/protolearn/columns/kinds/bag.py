"""What texts, several answers and many names share: a cell that is a bag of tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import ClassVar, Self

import numpy as np
import polars as pl
from scipy import sparse

from ...engine import Array
from ...io.distinct import each_once
from ...program.formulas import Value
from ...program.operations import Cell, Node, Words, node_of
from ...runtime.privacy import FEWEST_ROWS
from ..cells.column import Column
from ..table import Table
from .anonymity import support
from .aspects import MOST_TRIED, Aspect, of_choices
from .derivations import NO_TOKEN, BagSum, Cut, Derived, bag_matrix
from .distribution import Distribution
from .feature import Evidence, Feature, Read, Unused
from .tokens import slots_of, token_scores

_MOST_SLOTS = 128  # tokens of one cell; of a longer text, the first are read
_MOST_TOKENS = 1_000_000
_INSEPARABLE = 0.8  # of the rows with a word have it within one pair
_NAMED = 3  # tokens that describe some rows
_TELLING = 3.0  # standard errors by which some rows must have a token more often than all do


@dataclass(frozen=True)
class Bag(Feature):
    """Its first cell counts its tokens, and is NaN for a gap. The `slots` after that hold those
    of its tokens that the `vocabulary` has. Expanded, it is a 0/1 column for each of the commonest.
    """

    most_expanded: ClassVar[int] = 50
    verb: ClassVar[str] = ""  # before them, in a sentence
    has_loose_tokens: ClassVar[bool] = False  # whether one can be added without any other

    vocabulary: tuple[str, ...]  # the commonest first
    slots: int

    def tokens(self, text: pl.Series) -> pl.Series:
        """For each cell, the list of its distinct tokens."""
        raise NotImplementedError

    @property
    def joint(self) -> str:
        """What stands between tokens, where they are written out."""
        return ", "

    def _word(self, token: int) -> str:
        return self.vocabulary[token]

    def learned(self, column: Column) -> Self:
        """With the vocabulary of these cells."""
        text = column.categories
        tokens = each_once(self.tokens, text)
        counts = tokens.explode().drop_nulls().rename("token").value_counts()
        kept = counts.filter(pl.col("count") >= FEWEST_ROWS)
        vocabulary = kept.sort("count", "token", descending=[True, False])["token"][:_MOST_TOKENS]
        known = (slots_of(tokens, vocabulary.to_list(), _MOST_SLOTS) >= 0).sum(axis=1)
        seen = Distribution(text.null_count() / len(text))
        return replace(
            self, vocabulary=tuple(vocabulary), slots=max(int(known.max()), 1), seen=seen
        )

    @property
    def width(self) -> int:
        return 1 + self.slots

    @property
    def share_names(self) -> list[str]:
        return list(self.vocabulary[: self.most_expanded])

    @property
    def names(self) -> list[str]:
        return [f"{self.name} has {token}" for token in self.share_names]

    @property
    def is_its_own_expansion(self) -> bool:
        return False

    def read(self, table: Table, column: Column) -> Read:
        tokens = each_once(self.tokens, column.categories)
        counts = tokens.list.len().cast(pl.Float64).to_numpy()
        return Read(np.column_stack([counts, slots_of(tokens, self.vocabulary, self.slots)]), {})

    def _matrix(self, cells: Array, is_scaled: bool = False) -> sparse.csr_array:
        return bag_matrix(cells[:, 1:], len(self.vocabulary), is_scaled)

    def _cells(self, tokens: Array, count: float) -> Array:
        tokens = tokens[: self.slots]
        return np.r_[count, tokens, np.full(self.slots - len(tokens), NO_TOKEN)]

    def expand(self, cells: Array) -> Array:
        return self._matrix(cells)[:, : self.most_expanded].toarray()

    def contract(self, expanded: Array) -> Array:
        tokens = [np.flatnonzero(row > 0.5) for row in expanded]
        return np.array([self._cells(token, len(token) or np.nan) for token in tokens])

    def shares(self, expanded: Array) -> Array:
        return expanded

    def _named(self, cell: Array) -> list[str]:
        return [self.vocabulary[int(token)] for token in cell[1:] if token >= 0]

    def decoded(self, cells: Array) -> Array:
        return np.array([self.joint.join(self._named(cell)) or None for cell in cells], object)

    def shown(self, cell: Array | float) -> str:
        return self.joint.join(self._named(np.asarray(cell))) or "nothing known"

    def readable(self, expanded: Array) -> float | str:
        leading = np.argsort(-expanded, kind="stable")[:_NAMED]
        named = [f"{self._word(k)} {expanded[k]:.0%}" for k in leading if expanded[k] > 0.005]
        return ", ".join(named) or "nothing common"

    def _telling(self, cells: Array, everyone: Array) -> tuple[Array, Array]:
        """The tokens that these rows have clearly more often than all, and their shares here."""
        counts = self._matrix(cells).sum(axis=0)
        overall = self._matrix(everyone).sum(axis=0) / len(everyone)
        expected = overall * len(cells)
        excess = (counts - expected) / np.sqrt(expected * (1 - overall) + 1)
        leading = np.argsort(-excess, kind="stable")[:_NAMED]
        leading = leading[(excess[leading] > _TELLING) & (counts[leading] >= FEWEST_ROWS)]
        return leading, counts[leading] / len(cells)

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        shares = weight @ self._matrix(cells) / weight.sum()
        tokens = self._typical_tokens(shares, cells, everyone)
        text = pl.Series([self.joint.join(map(self._word, tokens)) or None], dtype=pl.String)
        read = self.tokens(text)  # so that the case is what its words would be read as
        count = read.list.len().cast(pl.Float64).to_numpy()
        case = np.r_[count, slots_of(read, self.vocabulary, self.slots)[0]]
        return case, shares[: self.most_expanded]

    def _typical_tokens(self, shares: Array, cells: Array, everyone: Array) -> Array:
        return self._telling(cells, everyone)[0]

    def usual(self, cells: Array, everyone: Array) -> str | None:
        named = [
            f'"{self._word(k)}" {share:.0%}' for k, share in zip(*self._telling(cells, everyone))
        ]
        return f"{self.verb} {', '.join(named)}".strip() if named else None

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        yield self._presence(at)
        yield from self._scores(at, evidence)

    def _presence(self, at: int) -> Derived:
        """In place of the count of tokens, by which a prototype's few words would be an odd
        case."""
        return Derived(Cut(at, np.empty(0)), ("empty or not",), 1, replaces=True)

    def _scores(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        held = evidence.cells_of(at)
        scores = token_scores(self._matrix(evidence.X[:, held], True), evidence)
        if scores is not None:
            names = ("words",) * scores.table.shape[1]
            yield Derived(
                BagSum(held[1:], scores.table, True), names, out_of_fold=scores.out_of_fold
            )

    def aspects(self, at: int, X: Array, features: Sequence[Feature]) -> Iterator[Aspect]:
        last = len(features) + sum(feature.width - 1 for feature in features[: at + 1])
        slots = slice(last - self.slots, last)

        def put(rows: Array, token: float) -> None:
            lacking = np.flatnonzero(~(rows[:, slots] == token).any(axis=1))
            if self.has_loose_tokens:
                rows[lacking, last - 1], rows[:, at] = token, np.fmax(rows[:, at], 1)
                return
            # A word seldom acts without its phrase, so the rows get whole texts that have it.
            donors = np.resize(np.flatnonzero((X[:, slots] == token).any(axis=1)), len(lacking))
            rows[lacking, at], rows[lacking, slots] = X[donors, at], X[donors, slots]

        shares = bag_matrix(X[:, slots], len(self.vocabulary), False).sum(axis=0) / len(X)
        shares[self._parts_of_pairs(shares)] = 0
        if shares.any():
            yield of_choices(self.verb or "has", shares, put, lambda k: self._word(int(k)))

    @property
    def splitting(self) -> dict[str, object]:
        """How `tokens` splits a cell, for a program."""
        raise NotImplementedError

    def lowered(self) -> Value:
        return Value(node_of(0), Cell(self.name, "text"))

    def token_sum(self, cell: Value, table: Array, is_scaled: bool) -> Node:
        return Words(
            (self.name,),
            self.splitting,
            self.vocabulary,
            self.slots,
            table,
            is_scaled,
            operands=(cell.is_gap,),
        )

    def lowered_expansion(self, cell: Value) -> list[Value]:
        flags = self.token_sum(cell, np.eye(len(self.vocabulary), len(self.names)), False)
        return [Value(flags[k], node_of(0)) for k in range(flags.width)]

    def form_field(self) -> dict[str, object]:
        return {}

    def _parts_of_pairs(self, shares: Array) -> list[int]:
        """The words that hardly occur outside one pair, which then speaks for them."""
        index = {token: k for k, token in enumerate(self.vocabulary[: MOST_TRIED * 5])}
        pairs = (
            (k, index.get(word))
            for token, k in index.items()
            if " " in token
            for word in token.split()
        )
        return [
            part
            for k, part in pairs
            if part is not None and shares[k] >= _INSEPARABLE * shares[part]
        ]

    def anonymous(self, cells: Array, units: Array | None) -> tuple[Feature, Array]:
        slots, count = cells[:, 1:].astype(int), len(self.vocabulary)
        rows = np.nonzero(slots >= 0)[0]
        is_kept = (
            support(slots[slots >= 0], rows if units is None else units[rows], count) >= FEWEST_ROWS
        )
        if not is_kept.any():
            return Unused(self.name), np.full(len(cells), np.nan)
        slots = np.r_[np.where(is_kept, is_kept.cumsum() - 1, NO_TOKEN), NO_TOKEN][slots]
        vocabulary = tuple(compress(self.vocabulary, is_kept))
        return replace(self, vocabulary=vocabulary), np.column_stack([cells[:, 0], slots])
