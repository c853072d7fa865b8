"""Finding the groups of a table: views of its rows, candidates, one rule, and a verdict."""
