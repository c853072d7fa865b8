"""Fitting a model of a given family and size."""
