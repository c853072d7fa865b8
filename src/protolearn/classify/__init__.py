"""The classifiers that are neither LVQ nor the default model."""
