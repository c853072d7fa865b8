"""The old home of these, until their last caller has moved."""

from .editing import unread_cells as unread_cells, with_gaps_filled as with_gaps_filled
