"""What a default model learns from: knots, derived inputs, and stand-ins for gaps."""
