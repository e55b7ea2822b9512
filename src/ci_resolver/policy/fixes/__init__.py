"""Which fixes are legal, which to try next, and whether one is verified."""
