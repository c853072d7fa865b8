"""The study behind `protolearn forecast`."""
