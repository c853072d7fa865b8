"""From a file's cells to a table: its totals, spellings, labels and target."""
