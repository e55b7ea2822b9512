"""What to run, and what the runs so far show."""
