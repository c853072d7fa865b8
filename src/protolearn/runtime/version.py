"""The release."""

VERSION = "0.4.0"
