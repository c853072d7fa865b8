"""What a column is, and which of its values, spellings and rows are unlike the rest."""
