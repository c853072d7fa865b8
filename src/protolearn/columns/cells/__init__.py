"""A column's cells, and how they spell values, dates and words."""
