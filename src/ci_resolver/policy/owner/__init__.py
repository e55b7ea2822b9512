"""Whose failure it is, and how to say so."""
