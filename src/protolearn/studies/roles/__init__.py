"""Which column plays which role: the target, subjects, time and replicates."""
