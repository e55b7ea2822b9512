"""One run of an agent, in a copy of a commit."""
