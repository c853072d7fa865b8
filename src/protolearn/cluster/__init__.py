"""Groups of rows, found without labels."""
