"""The old name of `Table.with_spellings_settled`, until its last caller has moved."""

from ..table import Table

with_spellings_settled = Table.with_spellings_settled
