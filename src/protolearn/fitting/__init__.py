"""What all estimators share in a fit: their input, checks, inner folds, and steps on prototypes."""
