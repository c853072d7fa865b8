"""The study behind `protolearn inspect`."""
