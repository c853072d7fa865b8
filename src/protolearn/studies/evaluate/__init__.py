"""The study behind `protolearn evaluate`."""
