"""Decisions, as pure functions of the facts."""
