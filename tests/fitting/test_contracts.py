from sklearn.linear_model import LinearRegression, LogisticRegression

from protolearn.fitting.contracts import Probabilities, UsedColumns, classes_of, offers


def test_a_property_that_a_model_cannot_give_is_not_offered():
    class Unfitted:
        @property
        def used_columns_(self):
            raise AttributeError

    assert not offers(Unfitted(), UsedColumns)


def test_any_librarys_model_joins_in_by_its_members():
    classifier = LogisticRegression().fit([[0], [1]], ["b", "a"])
    assert offers(classifier, Probabilities) and classes_of(classifier) == ["a", "b"]
    assert not offers(LinearRegression(), Probabilities) and classes_of(LinearRegression()) == []
