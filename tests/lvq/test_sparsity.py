import pytest

import protolearn as pl
from tests.lvq.tables import planted


@pytest.mark.parametrize("kind", [pl.GRLVQ, pl.GMLVQ])
def test_sparsity_drives_columns_to_exactly_zero(kind):
    rows, labels = planted(300)
    path = pl.relevance_path(kind(), rows, labels, (0, 0.1), cv=3)
    assert path.n_features[0] == 8 and path.n_features[1] < 3 and path.kept[1, 0] == 1
    assert path.accuracy[1] > path.accuracy[0] - 0.03
