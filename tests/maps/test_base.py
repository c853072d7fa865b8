import protolearn as pl


def test_units_without_a_majority_stay_undefined():
    som = pl.SOM(3, init=[[0], [5], [10]], radius=0.01).fit([[0], [5], [10]])
    som.label_units([[0], [0], [0], [5], [5]], list("aabab")).value_units(
        [[0], [0], [10]], [1, 3, 7]
    )
    assert som.unit_labels_.tolist() == ["a", None, None]
    assert som.classify([[9]]).tolist() == ["a"] and som.regress([[1], [6]]).tolist() == [2, 7]
