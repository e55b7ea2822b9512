"""Going over past failures: what we would have said of each, beside what really happened."""
