"""Vector types and the operations on them, of which the compiled loops are made."""
