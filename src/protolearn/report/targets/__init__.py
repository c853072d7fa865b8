"""What a report says and shows of each kind of target."""
