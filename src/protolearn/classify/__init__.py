"""Classifiers made of prototypes."""
