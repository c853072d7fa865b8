"""Finding the groups of a table: views of its rows, candidates, one rule, and a verdict.

`search.py` leads through the steps:

1. `sample.py` picks the rows.
2. `views.py` gives them coordinates, with the help of `idle.py`, `blur.py` and `shape.py`.
3. `entrants.py` proposes partitions, by k-means (`partitions.py`) and by links (`graph.py`).
4. `rule.py` chooses one, by its links and its `valleys.py`.
5. `verdict.py` tests it on held-out rows (`refinding.py`), where they cross a border
   (`crossings.py`).
6. `cover.py` finds its prototypes, and `relevances.py` its columns.

A small, far group must survive two of these steps, each in its own way. `sample.py` draws its
values in, lest they squeeze the scale of a column. `graph.py` drops its long links, lest they tie
it to the other rows.
"""
