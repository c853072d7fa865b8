"""Each kind of column that a model knows, and what the kinds share."""
