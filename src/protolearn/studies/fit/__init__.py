"""The study behind `protolearn fit`."""
