"""A pull request as a forge: its evidence comes from CI."""
