"""The sentences that a study hands out itself: in `--json`, on its object, or in a file of rows.

A step calls these with its facts, and nothing is computed here. A sentence that only a page shows
is in `report`.
"""
