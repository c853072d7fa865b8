"""The study behind `protolearn map`."""
