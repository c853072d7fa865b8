"""Choosing a model: the candidates, their race, and its stages."""
