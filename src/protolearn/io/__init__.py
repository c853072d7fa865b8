"""A file as a table of cells. What the cells mean is for `columns` to say."""
