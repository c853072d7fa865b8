import networkx as nx
import numpy as np

from protolearn import maps


def test_ready_dissimilarities():
    assert maps.edit_distances(["kitten", "sitting"]).tolist() == [[0, 3], [3, 0]]
    series = [[0, 0, 1, 2], [0, 1, 2, 2, 2], [0, 1, 4]]
    np.testing.assert_allclose(maps.dtw_distances(series)[0], [0, 0, 4])
    np.testing.assert_allclose(
        maps.dtw_distances(series[1:], series), maps.dtw_distances(series)[1:]
    )
    graphs = [nx.path_graph(4), nx.path_graph("dcba"), nx.star_graph(3)]
    D = maps.graph_distances(graphs)
    assert D[0, 1] == 0 < D[0, 2] == maps.graph_distances(graphs[:1], graphs)[0, 2]
