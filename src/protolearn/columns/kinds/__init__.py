"""Each kind of column that a model knows. `registry.py` lists them."""
