"""A look back over the default branch's CI, for flakes, slow checks and gaps in the tests."""
