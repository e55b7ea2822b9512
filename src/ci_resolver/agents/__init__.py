"""Agents: what they are told, how they are run, and the limits that hold them."""
