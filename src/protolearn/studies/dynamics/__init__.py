"""The study behind `protolearn dynamics`."""
