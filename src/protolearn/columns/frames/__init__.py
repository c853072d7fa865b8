"""A user's data frame as coded rows, and changed cells written back into it."""
