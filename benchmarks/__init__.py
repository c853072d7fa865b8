"""Our methods beside their peers, in one run: `python -m benchmarks --help`."""
