"""The methods' compiled loops. They know only arrays."""
