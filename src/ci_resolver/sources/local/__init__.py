"""A local repository as a forge: its evidence comes from running commands."""
