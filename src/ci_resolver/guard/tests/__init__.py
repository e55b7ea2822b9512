"""What test files verify, before and after, in one model for every language."""
