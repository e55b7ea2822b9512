"""A local repository as a source: its evidence comes from running commands."""
