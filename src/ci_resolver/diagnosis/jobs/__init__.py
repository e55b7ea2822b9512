"""Finding the first real error in the log of a whole CI job."""
