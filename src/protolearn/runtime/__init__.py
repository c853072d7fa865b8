"""What any layer may need: errors, the free memory, and progress."""
