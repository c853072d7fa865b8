"""The rows that a study works on: their source, in memory or streamed."""
