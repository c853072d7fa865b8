"""A fitted default model: its scales, its predictor, and that as a program."""
