"""The study behind `protolearn predict`."""
