"""Forecasts of series, from prototypes of their past."""
