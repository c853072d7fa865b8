import numpy as np

import protolearn as pl
from protolearn import plot


def test_newick_quotes_names():
    model = pl.Agglomerative(linkage="single").fit([[0], [1], [4]])
    assert model.to_newick(["a", "b's", "c d"]) == "('c d':3,(a:1,'b''s':1):2);"


def test_a_chain_of_ten_thousand_leaves_draws_and_exports():
    model = pl.Agglomerative(linkage="single").fit(np.cumsum(np.arange(10_000.0))[:, None])
    assert (
        model.to_newick().count("(")
        == len(plot.dendrogram(model.linkage_).collections[0].get_segments())
        == 9999
    )
