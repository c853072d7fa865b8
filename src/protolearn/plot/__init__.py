"""Figures of models and their answers.

Each function draws on the Matplotlib axes `ax`, or in a new figure, and returns the axes.

A `model` is a fitted estimator, a loaded model or a study, and a `study` is what `fit_study` gives.
`X` is an array or a data frame of rows. `names` are the columns' names, by default those that the
model or the frame has. `positions` are their places along a curve, such as wavelengths.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
