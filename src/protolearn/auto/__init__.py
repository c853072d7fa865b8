"""The default models: prototypes on a learned scale for each column, trained on a likelihood."""
