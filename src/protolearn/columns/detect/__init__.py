"""What a column is, and which of its values are unlike the rest."""
