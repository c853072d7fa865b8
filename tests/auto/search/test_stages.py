import protolearn as pl


def test_a_time_limit_stops_the_search(patients):
    X, y, _ = patients()
    assert (
        len(pl.AutoLVQ(time_limit=1e-9).fit(X, y).trials_)
        == 1
        < len(pl.AutoLVQ().fit(X, y).trials_)
    )
