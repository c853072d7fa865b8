"""The study behind `protolearn cluster`."""
