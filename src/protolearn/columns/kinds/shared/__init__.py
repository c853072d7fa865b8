"""What the kinds are made of. `feature.py` says what each of them offers."""
