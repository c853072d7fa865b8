"""The old home of this, until its last caller has moved."""

from .date_spellings import MONTH_OF as MONTH_OF
