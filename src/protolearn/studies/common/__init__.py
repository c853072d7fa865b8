"""What the commands' studies share."""
