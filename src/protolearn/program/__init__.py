"""A fitted model as a few plain operations, from a row's cells to its answers."""
