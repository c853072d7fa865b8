"""What texts, several answers and many names share: a cell that is a bag of tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import polars as pl
from scipy import sparse

from ..engine import Array
from ..runtime.privacy import FEWEST_ROWS
from .aspects import Aspect, of_choices
from .column import Column
from .distribution import Distribution
from .feature import Evidence, Feature, Read, unnamed
from .steps import NO_TOKEN, BagSum, Cut, Derived, bag_matrix
from .table import Table
from .tokens import slots_of, token_scores

_MOST_SLOTS = 128  # tokens of one cell; of a longer text, the first are read
_MOST_TOKENS = 1_000_000
_NAMED = 3  # tokens that describe some rows
_TELLING = 3.0  # standard errors by which some rows must have a token more often than all do


@dataclass(frozen=True)
class Bag(Feature):
    """Its first cell counts its tokens, and is NaN for a gap. The `slots` after that hold those
    of its tokens that the `vocabulary` has. Expanded, it is a 0/1 column for each of the commonest.
    """

    most_expanded: ClassVar[int] = 50
    verb: ClassVar[str] = ""  # before them, in a sentence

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

    def fewest_rows(self) -> pl.Expr:
        """That the token in the column "token" needs, to enter the vocabulary."""
        return pl.lit(FEWEST_ROWS)

    def learned(self, column: Column) -> Self:
        """With the vocabulary of these cells."""
        text = column.categories
        tokens = self.tokens(text)
        counts = tokens.explode().drop_nulls().rename("token").value_counts()
        kept = counts.filter(pl.col("count") >= self.fewest_rows())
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
        tokens = self.tokens(column.categories)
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
        return np.array([self._cells(own, len(own) or np.nan) for own in tokens])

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
        own = evidence.cells_of(at)
        scores = token_scores(self._matrix(evidence.X[:, own], True), evidence)
        if scores is not None:
            names = ("words",) * scores.table.shape[1]
            yield Derived(
                BagSum(own[1:], scores.table, True), names, out_of_fold=scores.out_of_fold
            )

    def aspects(self, at: int, X: Array, features: Sequence[Feature]) -> Iterator[Aspect]:
        """Each token is added to the cell, in its last slot."""
        last = len(features) + sum(feature.width - 1 for feature in features[: at + 1])
        slots = slice(last - self.slots, last)

        def put(rows: Array, token: float) -> None:
            lacking = ~(rows[:, slots] == token).any(axis=1)
            rows[lacking, last - 1], rows[:, at] = token, np.fmax(rows[:, at], 1)

        shares = bag_matrix(X[:, slots], len(self.vocabulary), False).sum(axis=0) / len(X)
        if shares.any():
            yield of_choices(self.verb or "has", shares, put, lambda k: self._word(int(k)))

    def without_rare(self, cells: Array, fewest: int) -> tuple[Feature, Array]:
        rare = np.flatnonzero(self._matrix(cells).sum(axis=0) < fewest)
        return replace(self, vocabulary=unnamed(self.vocabulary, rare)), rare
