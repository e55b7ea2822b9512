"""The record of every resolution: its evidence, logs, attempts and conclusion."""
