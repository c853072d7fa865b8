"""The floor under everything that describes rows without showing them."""

FEWEST_ROWS = 5  # that a word, a prototype or a figure must rest on, so that it gives away no row
