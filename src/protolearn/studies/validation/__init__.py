"""Fitting a recipe on folds, and assessing its answers."""
