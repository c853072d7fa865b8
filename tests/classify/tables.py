"""Tables that several of these tests share."""

from sklearn.datasets import load_wine, make_moons

WINES, CULTIVARS = load_wine(return_X_y=True)


MOONS, SIDES = make_moons(600, noise=0.15, random_state=0)
